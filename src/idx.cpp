// The compiled mode's part of the component idx.
#include <tensorloader/io/idx.ipp>
