// The compiled mode's datasets, steps and loaders.
#include <tensorloader/tensorloader.hpp>
