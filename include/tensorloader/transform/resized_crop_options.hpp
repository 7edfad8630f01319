// The sizes of a random crop that is then resized.
#pragma once

namespace tensorloader {

/// A random rectangle, resized. It is new in each epoch, and drawn as torchvision's is.
struct RandomResizedCrop {
    // The rectangle's area, as a share of the image's.
    double min_area = 0.08;
    double max_area = 1;
    // The ratio of its width to its height.
    double min_ratio = 3. / 4;
    double max_ratio = 4. / 3;
};

} // namespace tensorloader
