// The steps depend on no architecture, so this includes no other header of the library.
#include <tensorloader/transform/steps.hpp>

#include <doctest/doctest.h>

TEST_CASE("steps can be made with only their own header") {
    namespace tl = tensorloader;
    const tl::Transform transform = tl::on("x", tl::scale(2), tl::random_flip(), tl::one_hot(3));
    CHECK(transform.steps.size() == 3);
}
