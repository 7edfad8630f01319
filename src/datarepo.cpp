// The compiled mode's part of the component datarepo.
#include <tensorloader/io/datarepo.ipp>
