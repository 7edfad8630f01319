// Values that hold any sampler and any order, so that a loader need not be a template over them.
#pragma once

#include <tensorloader/core/paged.hpp>
#include <tensorloader/sampler/lanes.hpp>
#include <tensorloader/sampler/sampler.hpp>

#include <memory>
#include <optional>

namespace tensorloader {
namespace detail {

class Permutation;

/// An order of any type, as a loader uses it. It is itself an Order.
class AnyOrder {
public:
    virtual ~AnyOrder() = default;

    Index size() const { return size_; }
    virtual void fill(Index first, std::span<Index> indices) const = 0;

    /// Tells `data` what will be read soon and what no longer, if the order reads in stretches as BlockShuffle's does.
    virtual void advise_paging(const Paged& data, const Progress& progress) const = 0;
    /// The whole order as plain data that a GPU can run, if it is Shuffle's. For any other order it is null.
    virtual const Permutation* permutation() const = 0;

    /// If the order is cut into batches already, as ByLength's is, these are the position at which each starts and then
    /// the order's size. For any other order there are none.
    virtual std::span<const Index> batch_starts() const { return {}; }
    /// The position whose sample a rejected row is to try, given one that was drawn near it, or -1 if none will do.
    virtual Index replacement(Index /*rejected*/, Index drawn, int /*attempt*/) const { return drawn; }

protected:
    explicit AnyOrder(Index size) : size_(size) {}

private:
    Index size_;
};

template <Order O> class HeldOrder final : public AnyOrder {
public:
    explicit HeldOrder(O order) : AnyOrder(static_cast<Index>(order.size())), order_(std::move(order)) {}

    void fill(Index first, std::span<Index> indices) const override { order_.fill(first, indices); }

    void advise_paging(const Paged& data, const Progress& progress) const override {
        if constexpr (requires { order_.detail_advise_paging(data, progress); })
            order_.detail_advise_paging(data, progress);
    }

    Index replacement([[maybe_unused]] Index rejected, Index drawn, int /*attempt*/) const override {
        if constexpr (requires { order_.detail_replacement(rejected, drawn); })
            return order_.detail_replacement(rejected, drawn);
        else
            return drawn;
    }

    const Permutation* permutation() const override {
        if constexpr (requires { order_.detail_permutation(); })
            return order_.detail_permutation();
        else
            return nullptr;
    }

private:
    O order_;
};

/// The shared inside of an AnySampler.
class SamplerBody {
public:
    virtual ~SamplerBody() = default;
    virtual std::string fingerprint() const = 0;
    virtual std::shared_ptr<const AnyOrder> make_order(const EpochInfo& info) const = 0;
    /// Only ChunkShuffle has any.
    virtual std::optional<Lanes> lanes() const = 0;
};

template <Sampler S> class HeldSampler final : public SamplerBody {
public:
    explicit HeldSampler(S sampler) : sampler_(std::move(sampler)) {}

    std::string fingerprint() const override { return sampler_.fingerprint(); }

    std::shared_ptr<const AnyOrder> make_order(const EpochInfo& info) const override {
        using Held = HeldOrder<decltype(sampler_.order(info))>;
        return std::shared_ptr<const AnyOrder>(static_cast<const AnyOrder*>(new Held(sampler_.order(info))));
    }

    std::optional<Lanes> lanes() const override {
        if constexpr (requires { sampler_.detail_lanes(); })
            return sampler_.detail_lanes();
        else
            return std::nullopt;
    }

private:
    S sampler_;
};

/// What `AnySampler::order` returns. An order may refer to its sampler, so this keeps both alive.
struct SharedOrder {
    std::shared_ptr<const SamplerBody> sampler;
    std::shared_ptr<const AnyOrder> order;

    Index size() const { return order->size(); }
    void fill(Index first, std::span<Index> indices) const { order->fill(first, indices); }
};

} // namespace detail

/// Holds any sampler, for one that is chosen at run time. It is itself a Sampler, and its copies share the one it
/// holds.
class AnySampler {
public:
    template <class S>
    AnySampler(S sampler) requires(!std::same_as<S, AnySampler> && Sampler<S>)
        : body_(static_cast<const detail::SamplerBody*>(new detail::HeldSampler<S>(std::move(sampler)))) {}

    // With no move operations, options that were moved from still hold a sampler.
    AnySampler(const AnySampler&) = default;
    AnySampler& operator=(const AnySampler&) = default;

    std::string fingerprint() const { return body_->fingerprint(); }

    /// An exception from the sampler comes out nested in an Error.
    detail::SharedOrder order(const EpochInfo& info) const {
        std::shared_ptr<const detail::AnyOrder> made;
        try {
            made = body_->make_order(info);
        } catch (...) {
            detail::fail_nested({"the sampler could not order epoch ", info.epoch});
        }
        if (made->size() < 0 || made->size() > detail::max_size)
            detail::fail({"the sampler's order has size ", made->size(), ". It must be from 0 to 2^62."});
        return {body_, std::move(made)};
    }

    /// For the library's own code.
    std::optional<detail::Lanes> detail_lanes() const { return body_->lanes(); }

private:
    std::shared_ptr<const detail::SamplerBody> body_;
};

namespace detail {

/// Programs that chose a sampler at run time had only this name for it, so it stays.
using tensorloader::AnySampler;

} // namespace detail
} // namespace tensorloader
