// The compiled mode's part of the component hdf5.
#include <tensorloader/io/hdf5.ipp>
