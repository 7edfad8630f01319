// Where a device backend keeps the dataset.
#pragma once

namespace tensorloader {

enum class Residency {
    automatic, ///< On the device if every field is in memory and all of them fit in half of its free memory.
    host,      ///< Each batch's stored bytes cross the bus.
    device     ///< The dataset is uploaded once.
};

} // namespace tensorloader
