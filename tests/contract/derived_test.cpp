// Datasets from datasets, against plain tables that the test works out itself.
#include "released/inputs.hpp"
#include "support/architectures.hpp"

namespace derived_test {

/// A dataset of i64 fields, and what it must hold: `rows[sample][field]` are the elements.
struct Pair {
    tl::AnyDataset data;
    std::vector<std::string> names;
    std::vector<std::vector<List>> rows;

    Index size() const { return std::ssize(rows); }
};

/// One field in memory, and two that are made together.
Pair leaves(tl::Rng& rng) {
    const Index size = 1 + rng.below(40);
    const auto made = tl::generate(size, {{"b", DType::i64, {}}, {"c", DType::i64, {}}}, [](Index index, tl::Row row) {
        row.get<Index>("b")[0] = -index;
        row.get<Index>("c")[0] = 1000 + index;
    });
    const tl::AnyDataset all = tl::zip(tl::array(iota(2 * size), {size, 2}, "a"), made);
    Pair pair{rng.below(3) == 0 ? tl::pack(all) : all, {"a", "b", "c"}, {}};
    for (Index i = 0; i < size; ++i) pair.rows.push_back({{2 * i, 2 * i + 1}, {-i}, {1000 + i}});
    return pair;
}

Pair selected(const Pair& from, tl::Rng& rng) {
    List chosen = iota(std::ssize(from.names));
    std::rotate(chosen.begin(), chosen.begin() + rng.below(std::ssize(chosen)), chosen.end());
    chosen.resize(1 + rng.below(std::ssize(chosen)));
    Pair pair{from.data, {}, std::vector<std::vector<List>>(from.size())};
    for (const Index field : chosen) {
        pair.names.push_back(from.names[field]);
        for (Index i = 0; i < from.size(); ++i) pair.rows[i].push_back(from.rows[i][field]);
    }
    pair.data = tl::select(from.data, pair.names);
    return pair;
}

Pair renamed(Pair pair) {
    pair.data = tl::rename(pair.data, pair.names.back(), pair.names.back() + "'");
    pair.names.back() += "'";
    return pair;
}

Pair in_windows(const Pair& from, tl::Rng& rng) {
    if (from.rows[0][0].size() > 8) return from;
    const Index length = std::min(from.size(), 2 + rng.below(3));
    const Index stride = 1 + rng.below(5);
    Pair pair{tl::windows(from.data, {.length = length, .stride = stride}), from.names, {}};
    for (Index start = 0; start + length <= from.size(); start += stride) {
        std::vector<List>& window = pair.rows.emplace_back(from.names.size());
        for (Index i = start; i < start + length; ++i)
            for (std::size_t field = 0; field < window.size(); ++field)
                window[field] = window[field] + from.rows[i][field];
    }
    return pair;
}

/// The sum of all elements, and the first field's last element.
Pair mapped(const Pair& from) {
    const auto function = [fields = std::ssize(from.names)](tl::ConstRow in, tl::Row out) {
        for (Index field = 0; field < fields; ++field)
            for (const Index value : in.get<Index>(field)) out.get<Index>("sum")[0] += value;
        out.get<Index>("last")[0] = in.get<Index>(0).back();
    };
    Pair pair{
        tl::map_rows(from.data, {{"sum", DType::i64, {}}, {"last", DType::i64, {}}}, function), {"sum", "last"}, {}};
    for (const std::vector<List>& row : from.rows) {
        Index sum = 0;
        for (const List& field : row) sum = std::accumulate(field.begin(), field.end(), sum);
        pair.rows.push_back({{sum}, {row[0].back()}});
    }
    return pair;
}

Pair negated(Pair pair) {
    pair.data =
        tl::transformed(pair.data, {tl::on(pair.names[0], tl::cast(DType::f64), tl::scale(-1), tl::cast(DType::i64))});
    for (std::vector<List>& row : pair.rows)
        for (Index& value : row[0]) value = -value;
    return pair;
}

Pair filtered(Pair pair) {
    const Index kept = pair.rows[0].back()[0] % 3;
    pair.data =
        tl::filter_rows(pair.data, [&](tl::ConstRow row) { return row.get<Index>(pair.names.back())[0] % 3 == kept; });
    std::erase_if(pair.rows, [&](const std::vector<List>& row) { return row.back()[0] % 3 != kept; });
    return pair;
}

Pair later_part(Pair pair) {
    const Index dropped = std::llround(0.3 * static_cast<double>(pair.size()));
    pair.data = tl::split(pair.data, 0.3, {.ordered = true}).second;
    pair.rows.erase(pair.rows.begin(), pair.rows.begin() + dropped);
    return pair;
}

Pair doubled(const Pair& from) {
    Pair pair{tl::concat(from.data, from.data), from.names, from.rows};
    pair.rows.insert(pair.rows.end(), from.rows.begin(), from.rows.end());
    return pair;
}

Pair wrapped(const Pair& pair, tl::Rng& rng) {
    switch (rng.below(8)) {
    case 0: return selected(pair, rng);
    case 1: return renamed(pair);
    case 2: return in_windows(pair, rng);
    case 3: return mapped(pair);
    case 4: return negated(pair);
    case 5: return filtered(pair);
    case 6: return later_part(pair);
    default: return doubled(pair);
    }
}

TEST_CASE_TEMPLATE("random nests of datasets hold what their tables do", Arch, ARCHITECTURES) {
    for (int round = 0; round < RANDOM_ROUNDS / 5; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        Pair pair = leaves(rng);
        for (Index depth = rng.below(5); depth >= 0; --depth) pair = wrapped(pair, rng);
        REQUIRE(pair.data.size() == pair.size());
        Loader<Arch> loader(
            pair.data, {.batch_size = 1 + rng.below(30), .sampler = tl::Shuffle{}, .workers = round % 2, .slots = 2});
        REQUIRE(loader.schema().size() == pair.names.size());
        for (auto& batch : loader)
            for (std::size_t field = 0; field < pair.names.size(); ++field) {
                List expected;
                for (const Index index : batch.indices()) expected = std::move(expected) + pair.rows[index][field];
                REQUIRE(loader.schema()[field].name == pair.names[field]);
                REQUIRE(values<Index>(batch, pair.names[field]) == expected);
            }
    }
}

TEST_CASE_TEMPLATE("seek goes to a position of the epoch, counted over all ranks", Arch, ARCHITECTURES) {
    tl::LoaderOptions options{.batch_size = 4, .sampler = tl::Shuffle{}};
    Loader<Reference> whole(counting(30), options);
    whole.set_epoch(2);
    const List order = one_epoch(whole);

    options.shard = {.rank = 1, .world = 2};
    Loader<Arch> loader(counting(30), options);
    loader.set_epoch(2);
    for (const Index position : {17, 3}) {
        loader.seek(position);
        CHECK(loader.state().position() == position);
        CHECK(xs(loader.next()) == List(order.begin() + position + 4, order.begin() + position + 8));
    }
    CHECK_ERROR("seek(31): epoch 2 has 30 samples", loader.seek(31));
    CHECK_ERROR("seek(-1)", loader.seek(-1));
    CHECK(loader.state().position() == 11);
    loader.seek(30);
    CHECK(one_epoch(loader).empty());
    CHECK(loader.epoch() == 3);
}

TEST_CASE_TEMPLATE("field tells what get does, without a type", Arch, ARCHITECTURES) {
    const tl::Batch<Arch> batch = Loader<Arch>(tl::array(iota(12), {6, 2}, "x"), {.batch_size = 5}).next();
    const tl::FieldView view = batch.field("x");
    CHECK(view.data == static_cast<void*>(batch.template get<Index>("x").data()));
    CHECK(view.dtype == DType::i64);
    CHECK(view.shape == tl::Shape{5, 2});
    constexpr bool is_on_host = std::same_as<typename tl::Batch<Arch>::template View<Index>, tl::TensorView<Index>>;
    CHECK(view.device == (is_on_host ? -1 : 0));
    CHECK_ERROR("batch.field: there is no field \"y\". The batch has \"x\"", batch.field("y"));
}

} // namespace derived_test
