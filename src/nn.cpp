// The compiled mode's part of the component nn: the math on Eigen. Only this unit gains from -march=native.
#include <tensorloader/nn/math/eigen_math.ipp>
