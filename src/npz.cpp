// The compiled mode's part of the component npz.
#include <tensorloader/io/npz.ipp>
