#include "support/loading.hpp"

namespace {

tl::AnyDataset with_schema(const tl::Schema& schema, Index size = 1) {
    return tl::generate(size, schema, [](Index, tl::Row) {});
}

template <class Function> void read_with(Function function) {
    DataLoader(tl::generate(1, {{"x", DType::f32, {2}}}, function)).next();
}

struct WrongWrapper {
    Index size() const { return 1; }
    tl::Schema schema() const { return {{"x", DType::u8, {}}}; }
    void read(std::span<const Index> indices, tl::Rows rows) const { counting(1).read(indices, rows); }
};

struct SwappingWrapper {
    Index size() const { return 1; }
    tl::Schema schema() const { return {{"y", DType::i64, {}}, {"x", DType::i64, {}}}; }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        tl::zip(counting(1), counting(1, 0, "y")).read(indices, rows);
    }
};

/// Swallows the failure of its first sample, then fails without naming one.
struct RetryingWrapper {
    tl::AnyDataset inner = tl::generate(2, {{"x"}}, [](Index, tl::Row) { throw std::runtime_error("first"); });

    Index size() const { return 2; }
    tl::Schema schema() const { return inner.schema(); }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        try {
            inner.read(indices, rows);
        } catch (const std::runtime_error&) {
            throw std::logic_error("second");
        }
    }
};

} // namespace

TEST_CASE("a dataset that cannot be right is refused when it is made") {
    CHECK_ERROR("[2, 4] has 8 elements, but there are 7", tl::array(iota(7), {2, 4}, "x"));
    CHECK_ERROR("first extent", tl::array(iota(1), {}, "x"));
    CHECK_ERROR("\"x\" has 3 samples, but \"y\" has 4", tl::zip(counting(3), counting(4, 0, "y")));
    CHECK_ERROR("two fields are named \"x\"", tl::zip(counting(3), counting(3)));
    CHECK_ERROR("\"y\" i64 [] in part 1", tl::concat(counting(3), counting(3, 0, "y")));
    CHECK_ERROR("part 1 has \"x\", \"y\"", tl::concat(counting(3), tl::zip(counting(3), counting(3, 0, "y"))));
    CHECK_ERROR("more than 2^62", tl::concat(generated(Index{1} << 62), generated(Index{1} << 62)));
    CHECK_ERROR("empty", tl::concat(std::vector<tl::AnyDataset>()));
    CHECK_ERROR("entry 1 is the index 3", tl::subset(counting(3), {0, 3}));
    CHECK_ERROR("0.9 for 90%", tl::split(counting(3), 90));
    CHECK_ERROR("limit", tl::split(generated(Index{1} << 40), 0.5));
    CHECK_ERROR("not -1", with_schema({{"x"}}, -1));
    CHECK_ERROR("no fields", with_schema({}));
    CHECK_ERROR("no name", with_schema({{""}}));
    CHECK_ERROR("layout", with_schema({{"x", DType::u8, {2, 2}, "HWC"}}));
    CHECK_ERROR("capital", with_schema({{"x", DType::u8, {2, 2}, "hw"}}));
    CHECK_ERROR("at most 7", with_schema({{"x", DType::u8, {1, 1, 1, 1, 1, 1, 1, 1}}}));
    CHECK_ERROR("64 GiB", with_schema({{"x", DType::f64, {Index{1} << 62}}}));
}

TEST_CASE("a row refuses a wrong name, number or type") {
    CHECK_ERROR("The schema has \"x\"", read_with([](Index, tl::Row row) { row.get<float>("y"); }));
    CHECK_ERROR("1 fields", read_with([](Index, tl::Row row) { row.get<float>(1); }));
    CHECK_ERROR("the field is f32. Ask for float", read_with([](Index, tl::Row row) { row.get<double>("x"); }));
}

TEST_CASE("a wrapper cannot mix up fields, or lend one sample's number to another error") {
    CHECK_ERROR("must be \"x\" i64", DataLoader(WrongWrapper{}).next());
    CHECK_ERROR("must be \"x\" i64", DataLoader(SwappingWrapper{}).next());
    CHECK_ERROR("the batch at positions 0 to 1 of epoch 0 failed: second",
                DataLoader(RetryingWrapper{}, {.batch_size = 2}).next());
}
