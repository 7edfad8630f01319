// The compiled mode's readers that need no library.
#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/tokens.hpp>
