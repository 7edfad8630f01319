#include "every_part.hpp"

tl::DataLoader<tl::AnyDataset> doubling_loader(const tl::AnyDataset& data) {
    return tl::DataLoader(data, {.batch_size = data.size(), .transforms = {tl::on("x", tl::scale(2))}});
}
