// Mixes the rows of a batch in host memory, a pair at a time.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/cpu/blend.hpp>
#include <tensorloader/arch/mixer.hpp>
#include <tensorloader/transform/mix_rule.hpp>

#include <cstddef>
#include <cstring>
#include <vector>

namespace tensorloader::detail::cpu {

class PairMixer final : public Mixer {
public:
    PairMixer(const MixRule& rule, const Schema& schema, std::size_t image_field, std::size_t label_field)
        : Mixer(image_field, label_field), rule_(rule), image_(schema[image]), label_(schema[label]) {}

    const MixRule& rule() const override { return rule_; }

    void make_neighbours(const BatchJob& job, const AnyOrder& order, Index dataset_size, const Backend& host,
                         Neighbours& neighbours) const override {
        neighbours.before = nullptr;
        neighbours.after = nullptr;
        if (job.valid() == 0) return;
        const Index end = job.first_position + job.valid();
        if (job.first_position % 2 == 1)
            neighbours.before = make_row(job, job.first_position - 1, order, dataset_size, host, neighbours.room[0]);
        if (end % 2 == 1 && end < order.size())
            neighbours.after = make_row(job, end, order, dataset_size, host, neighbours.room[1]);
    }

    void mix(const BatchJob& job, const BatchMemory& batch, Index first, Index count, Isa isa,
             ScratchStack& scratch) const override {
        const Key key = job.mixing_key();
        // A pair's first row is at an even position, which may be the one before the batch.
        for (Index row = first - (job.first_position + first) % 2; row < first + count; row += 2) {
            const BatchMemory* outside = row < 0 ? job.neighbours->before : job.neighbours->after;
            const bool is_whole = row >= 0 && row + 1 < job.valid();
            if (!is_whole && outside == nullptr) continue;
            // A row of another batch is mixed too, which is of no use, but does no harm.
            Row pair[2];
            for (Index i = 0; i < 2; ++i) {
                const bool is_inside = row + i >= 0 && row + i < job.valid();
                const BatchMemory& memory = is_inside ? batch : *outside;
                const Index place = is_inside ? row + i : 0;
                pair[i] = {.image = memory.outputs[image] + place * image_.bytes,
                           .label = memory.outputs[label] + place * label_.bytes,
                           .draw = rule_.draw(derive(key, job.first_position + row + i))};
            }
            blend(label_, pair[0].label, pair[1].label, pair, isa);
            mix_images(pair, isa, scratch);
        }
    }

private:
    struct MixedField {
        explicit MixedField(const Field& field)
            : type(field.dtype), elements(field.shape.elements()), bytes(bytes_of(field)) {}

        DType type;
        Index elements;
        Index bytes;
    };

    struct Row {
        std::byte* image;
        std::byte* label;
        MixDraw draw;
    };

    /// It makes the row as its own batch would, with the same replacement if its sample is rejected.
    static const BatchMemory* make_row(const BatchJob& job, Index position, const AnyOrder& order, Index dataset_size,
                                       const Backend& host, std::shared_ptr<Buffers>& room) {
        if (!room) room = host.allocate(1);
        const std::span<Index> index(room->indices, 1);
        try {
            order.fill(position, index);
        } catch (...) {
            fail_nested({"the sampler failed at position ", position, " of epoch ", job.epoch});
        }
        std::vector<Rejection> rejected;
        const Replacing replacing{.order = order, .indices = index, .rejected = rejected};
        const BatchJob single{.seed = job.seed,
                              .epoch = job.epoch,
                              .first_position = position,
                              .indices = index,
                              .size = 1,
                              .replacing = job.replacing != nullptr ? &replacing : nullptr};
        if (index[0] < 0 || index[0] >= dataset_size)
            fail({"the sampler asked for ", single.describe(0), ", but the dataset has ", dataset_size, " samples."});
        host.fill(*room, single);
        return room.get();
    }

    static void blend(const MixedField& field, std::byte* first, std::byte* second, const Row (&pair)[2], Isa isa) {
        blend_pair({{first, second}, {pair[0].draw.share, pair[1].draw.share}, field.elements}, field.type, isa);
    }

    void mix_images(const Row (&pair)[2], Isa isa, ScratchStack& scratch) const {
        if (!pair[0].draw.cuts && !pair[1].draw.cuts) {
            blend(image_, pair[0].image, pair[1].image, pair, isa);
            return;
        }
        // The box that one row takes is put aside, the other row is mixed, and then the box is pasted.
        const Row& cutting = pair[0].draw.cuts ? pair[0] : pair[1];
        const Row& other = pair[0].draw.cuts ? pair[1] : pair[0];
        const Borrowed<std::byte> aside(scratch, image_.bytes);
        copy_box(cutting.draw.box, other.image, aside.values.data());
        if (other.draw.cuts) {
            copy_box(other.draw.box, cutting.image, other.image);
        } else {
            const Borrowed<std::byte> spare(scratch, image_.bytes);
            std::memcpy(spare.values.data(), cutting.image, image_.bytes);
            blend_pair({{other.image, spare.values.data()}, {other.draw.share, 1}, image_.elements}, image_.type, isa);
        }
        copy_box(cutting.draw.box, aside.values.data(), cutting.image);
    }

    void copy_box(const Box& box, const std::byte* from, std::byte* to) const {
        const Index pixel_bytes = rule_.pixel_elements * size_of(image_.type);
        for (Index plane = 0; plane < rule_.planes; ++plane) {
            for (Index y = box.top; y < box.top + box.height; ++y) {
                const Index start = ((plane * rule_.image.height + y) * rule_.image.width + box.left) * pixel_bytes;
                std::memcpy(to + start, from + start, box.width * pixel_bytes);
            }
        }
    }

    MixRule rule_;
    MixedField image_;
    MixedField label_;
};

} // namespace tensorloader::detail::cpu
