// The compiled mode's part of the component root.
#include <tensorloader/ext/root.ipp>
