// The compiled mode's part of the component more_images.
#include <tensorloader/io/more_images.ipp>
