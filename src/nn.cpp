// The compiled mode's part of the component nn: the math on Eigen.
#include <tensorloader/nn/math/eigen_math.hpp>
