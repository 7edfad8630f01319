// The compiled mode's part of the component csv.
#include <tensorloader/io/csv.ipp>
