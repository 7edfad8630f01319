// The compiled mode's part of the component webdataset.
#include <tensorloader/io/webdataset.ipp>
