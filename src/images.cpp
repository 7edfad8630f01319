// The compiled mode's part of the component images.
#include <tensorloader/io/images.ipp>
