#include "limits/limits.hpp"
