// The compiled mode's part of the component arrow.
#include <tensorloader/ext/arrow.ipp>
