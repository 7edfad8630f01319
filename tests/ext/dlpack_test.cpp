#include "support/loading.hpp"

#include <tensorloader/ext/dlpack.hpp>

#if defined(NEEDS_DLPACK_1) && !defined(DLPACK_MAJOR_VERSION)
#error "The header of DLPack is older than version 1.0. Check TENSORLOADER_DLPACK_1_DIR."
#endif

namespace dlpack_test {

TEST_CASE("a variable field goes out as its values, its offsets and its lengths") {
    const auto batch = DataLoader(tl::ragged(iota(10), List{0, 2, 2, 5}, "x", {2}), {.batch_size = 3}).next();
    const auto exported = [&](tl::FieldPart part) {
        DLManagedTensor* tensor = tl::to_dlpack(batch, "x", part);
        const List shape(tensor->dl_tensor.shape, tensor->dl_tensor.shape + tensor->dl_tensor.ndim);
        return shape + tl::column<Index>(tl::from_dlpack(tensor, "x"), "x");
    };
    CHECK(exported(tl::FieldPart::values) == List{5, 2} + iota(10));
    CHECK(exported(tl::FieldPart::offsets) == List{4} + List{0, 2, 2, 5});
    CHECK(exported(tl::FieldPart::lengths) == List{3} + List{2, 0, 3});
}

TEST_CASE("a DLPack tensor is the batch's memory, and holds its slot until it is deleted") {
    DataLoader loader(tl::array(iota(600), {100, 2, 3}, "x"), {.batch_size = 4, .slots = 2});
    DLManagedTensor* first = nullptr;
    DLManagedTensor* twin = nullptr;
    {
        const auto batch = loader.next();
        first = tl::to_dlpack(batch, "x");
        twin = tl::to_dlpack(batch, "x");
        CHECK(first->dl_tensor.data == batch.get<Index>("x").data());
        CHECK_ERROR("to_dlpack: there is no field \"y\"", tl::to_dlpack(batch, "y"));
    }
    const DLTensor& tensor = first->dl_tensor;
    CHECK(List{tensor.device.device_type, tensor.ndim, tensor.dtype.code, tensor.dtype.bits} ==
          List{kDLCPU, 3, kDLInt, 64});
    CHECK(List(tensor.shape, tensor.shape + 3) + List(tensor.strides, tensor.strides + 3) == List{4, 2, 3, 6, 3, 1});
    twin->deleter(twin);
    for (int taken = 0; taken < 5; ++taken) loader.next();
    const auto other = loader.next();
    CHECK_ERROR("A tensor that shares a batch", loader.next());
    CHECK(one_epoch(DataLoader(tl::from_dlpack(first, "x"))) == iota(24));
    CHECK(loader.next().size() == 4);
}

TEST_CASE("a DLPack tensor with any strides is a dataset") {
    List numbers = iota(12);
    const auto read = [&](List shape, List strides, std::uint64_t first = 0) {
        return one_epoch(DataLoader(tl::from_dlpack(DLTensor{numbers.data(),
                                                             {kDLCPU, 0},
                                                             static_cast<int>(shape.size()),
                                                             {kDLInt, 64, 1},
                                                             shape.data(),
                                                             strides.empty() ? nullptr : strides.data(),
                                                             8 * first},
                                                    "x")));
    };
    CHECK(read({2, 3}, {}) == iota(6));
    CHECK(read({2, 2}, {5, 1}, 1) == List{1, 2, 6, 7});
    CHECK(read({3, 2}, {1, 3}) == List{0, 3, 1, 4, 2, 5});
    CHECK(read({3}, {-2}, 11) == List{11, 9, 7});
    CHECK(read({2, 2}, {0, 1}) == List{0, 1, 0, 1});
    CHECK(read({0, 2}, {}).empty());
    CHECK_ERROR("from_dlpack \"x\": it is a scalar", read({}, {}));
}

TEST_CASE("a DLPack tensor that is refused is deleted once") {
    Index one = 1;
    Index deleted = 0;
    DLManagedTensor tensor{{&one, {kDLCUDA, 0}, 1, {kDLComplex, 64, 1}, &one, nullptr, 0},
                           &deleted,
                           [](DLManagedTensor* self) { ++*static_cast<Index*>(self->manager_ctx); }};
    CHECK_ERROR("Copy it to the host", tl::from_dlpack(&tensor, "x"));
    tensor.dl_tensor.device.device_type = kDLCPU;
    CHECK_ERROR("the code 5", tl::from_dlpack(&tensor, "x"));
    CHECK(deleted == 2);
    tensor.dl_tensor.dtype = {kDLBfloat, 16, 1};
    CHECK(tl::from_dlpack(tensor.dl_tensor, "x").schema()[0].dtype == DType::bf16);
    CHECK(deleted == 2);
}

TEST_CASE("a null DLPack tensor is an error") {
    CHECK_ERROR("from_dlpack \"x\": the tensor is null", tl::from_dlpack(nullptr, "x"));
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("a versioned DLPack tensor is the batch's memory, and holds its slot until it is deleted") {
    DataLoader loader(tl::array(iota(600), {100, 2, 3}, "x"), {.batch_size = 4, .slots = 2});
    DLManagedTensorVersioned* first = nullptr;
    {
        const auto batch = loader.next();
        first = tl::to_dlpack_versioned(batch, "x");
        CHECK(first->dl_tensor.data == batch.get<Index>("x").data());
        CHECK_ERROR("to_dlpack_versioned: there is no field \"y\"", tl::to_dlpack_versioned(batch, "y"));
    }
    CHECK(List{first->version.major, first->version.minor} == List{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION});
    CHECK(first->flags == 0);
    const DLTensor& tensor = first->dl_tensor;
    CHECK(List(tensor.shape, tensor.shape + 3) + List(tensor.strides, tensor.strides + 3) == List{4, 2, 3, 6, 3, 1});
    const auto other = loader.next();
    CHECK_ERROR("A tensor that shares a batch", loader.next());
    CHECK(one_epoch(DataLoader(tl::from_dlpack(first, "x"))) == iota(24));
    CHECK(loader.next().size() == 4);
}

TEST_CASE("a versioned DLPack tensor may be read-only, of a later minor version, or without a deleter") {
    List numbers = iota(3);
    Index extent = 3;
    Index stride = 1;
    DLManagedTensorVersioned tensor{
        .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION + 1},
        .manager_ctx = nullptr,
        .deleter = nullptr,
        .flags = DLPACK_FLAG_BITMASK_READ_ONLY,
        .dl_tensor = {numbers.data(), {kDLCPU, 0}, 1, {kDLInt, 64, 1}, &extent, &stride, 0}};
    CHECK(one_epoch(DataLoader(tl::from_dlpack(&tensor, "x"))) == numbers);
}

TEST_CASE("a versioned DLPack tensor that is refused is deleted once") {
    Index deleted = 0;
    DLManagedTensorVersioned tensor{};
    tensor.manager_ctx = &deleted;
    tensor.deleter = [](DLManagedTensorVersioned* self) { ++*static_cast<Index*>(self->manager_ctx); };
    // Only the last call gets as far as the device.
    tensor.dl_tensor.device.device_type = kDLCUDA;
    tensor.version = {2, 3};
    CHECK_ERROR("from_dlpack \"x\": the tensor is of DLPack 2.3", tl::from_dlpack(&tensor, "x"));
    tensor.version = {0, 8};
    CHECK_ERROR("the tensor is of DLPack 0.8", tl::from_dlpack(&tensor, "x"));
    tensor.version = {1, 0};
    CHECK_ERROR("Copy it to the host", tl::from_dlpack(&tensor, "x"));
    CHECK(deleted == 3);
    CHECK_ERROR("the tensor is null", tl::from_dlpack(static_cast<DLManagedTensorVersioned*>(nullptr), "x"));
}
#endif

} // namespace dlpack_test
