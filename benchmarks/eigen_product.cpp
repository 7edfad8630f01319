// The yardstick for compile time: a program that multiplies two Eigen matrices and prints the result.
#include <Eigen/Dense>

#include <iostream>

int main() {
    const Eigen::MatrixXf a = Eigen::MatrixXf::Random(100, 100), b = Eigen::MatrixXf::Random(100, 100);
    const Eigen::MatrixXf product = a * b;
    std::cout << product(0, 0) << '\n';
}
