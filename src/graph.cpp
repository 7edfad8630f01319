// The compiled mode's part of the net that needs no library: graphs, operators and their executor.
#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/nn/operators.hpp>
