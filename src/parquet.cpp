// The compiled mode's part of the component parquet.
#include <tensorloader/io/parquet.ipp>
