// First, because libtorch has a CHECK of its own.
#include <tensorloader/ext/torch.hpp>
#undef CHECK

#include "support/loading.hpp"

TEST_CASE("a torch tensor is the batch's memory, in each type that both have") {
    for (const DType type :
         {DType::u8, DType::i8, DType::i16, DType::i32, DType::i64, DType::f16, DType::bf16, DType::f32, DType::f64}) {
        const auto batch = DataLoader(tl::array(iota(12), {2, 2, 3}, "x"),
                                      {.batch_size = 2, .transforms = {tl::on("x", tl::cast(type))}})
                               .next();
        const torch::Tensor tensor = tl::to_torch(batch, "x");
        CHECK(tensor.to(torch::kInt64).equal(torch::arange(12).view({2, 2, 3})));
        CHECK(tl::from_torch(tensor, "x").schema() == batch.schema());
        CHECK(tensor.data_ptr() ==
              tl::visit_dtype(type, [&]<class T>(T) -> void* { return batch.get<T>("x").data(); }));
    }
    const auto empty = DataLoader(counting(1), {.shard = {1, 2}}).next();
    CHECK(tl::to_torch(empty, "x").size(0) == 0);
    CHECK_ERROR("to_torch: there is no field \"y\"", tl::to_torch(empty, "y"));
}

TEST_CASE("an autograd graph keeps the slot that it saved, until backward") {
    DataLoader loader(counting(100), {.batch_size = 3, .transforms = {tl::on("x", tl::cast(DType::f32))}, .slots = 2});
    const torch::Tensor weights = torch::ones(2, torch::requires_grad());
    const torch::Tensor loss = (weights * tl::to_torch(loader.next(), "x").slice(0, 1)).sum();
    for (int taken = 0; taken < 5; ++taken) loader.next();
    const auto other = loader.next();
    CHECK_ERROR("all 2 slots are held", loader.next());
    loss.backward();
    CHECK(weights.grad().equal(torch::tensor({1.f, 2.f})));
    CHECK(loader.next().size() == 3);
}

TEST_CASE("a torch tensor is a dataset that keeps it alive") {
    CHECK(one_epoch(DataLoader(tl::from_torch(torch::arange(6).view({2, 3}), "x"))) == iota(6));
    CHECK(one_epoch(DataLoader(tl::from_torch(torch::arange(6).view({2, 3}).t(), "x"))) == List{0, 3, 1, 4, 2, 5});
    CHECK_ERROR("from_torch \"x\": it is a scalar", tl::from_torch(torch::tensor(1), "x"));
    CHECK_ERROR("no memory", tl::from_torch(torch::_efficientzerotensor({4, 3}), "x"));
    CHECK_ERROR("ComplexFloat", tl::from_torch(torch::zeros(1, torch::kComplexFloat), "x"));
}

TEST_CASE("a variable field is a torch tensor, with its offsets, and is padded as pad_sequence pads") {
    const tl::AnyDataset data = tl::ragged(iota(5, 1), List{0, 2, 2, 5}, "x");
    const auto joined = DataLoader(data, {.batch_size = 3}).next();
    const torch::Tensor values = tl::to_torch(joined, "x");
    CHECK(values.equal(torch::arange(1, 6)));
    CHECK(tl::to_torch(joined, "x", tl::FieldPart::offsets).equal(torch::tensor({0, 2, 2, 5}, torch::kInt32)));
    const auto padded = DataLoader(data, {.batch_size = 3, .transforms = {tl::on("x", tl::pad({.value = -1}))}}).next();
    CHECK(tl::to_torch(padded, "x").equal(at::pad_sequence(values.split_with_sizes({2, 0, 3}), true, -1)));
}
