#include "support/check.hpp"
