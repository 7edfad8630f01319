// The compiled mode's part of the component train.
#include <tensorloader/train.hpp>
