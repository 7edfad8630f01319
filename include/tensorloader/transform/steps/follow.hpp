// The step that gives a mask its image's geometry.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/transform/image_edit.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct FollowOptions {
    detail::Number fill = 0; ///< The value for pixels from outside the image, such as the label that a loss ignores.
};

namespace detail {

class FollowStep final : public StepBody {
public:
    FollowStep(std::string leader, double fill)
        : StepBody("follow", Takes::fixed_shapes, {.edits_plan = false}), leader_(std::move(leader)), fill_(fill) {}

    /// It folds the leader's steps again, to know its size and its draws at each.
    void add_to(StageBuilder& mask) const override {
        const std::size_t field = find_leader(mask);
        require_image(mask);
        check_pixel_values(mask, {fill_});
        StageBuilder leader(mask.folding->schema[field]);
        leader.layout_is_settled = true; // Its own builder gives any warning.
        const Key own_salt = mask.draws.salt;
        const bool had_drawn = mask.draws.has_drawn;
        bool has_moved = false;
        for (const StepBody* step : steps_of_leader(mask)) {
            if (step->role.moves_pixels) {
                compare_sizes(leader, field, mask, !has_moved);
                repeat(*step, leader.draws, mask);
                has_moved = true;
            }
            leader.add(*step);
        }
        if (!has_moved) {
            compare_sizes(leader, field, mask, /*is_first=*/true);
            warn({mask.subject(), "no step in this list moves the pixels of \"", leader_,
                  "\", and steps in another dataset cannot be followed. Give the steps of both fields together, or "
                  "leave follow out."});
        }
        mask.has_followed = true;
        mask.draws.salt = own_salt;
        if (had_drawn) mask.draws.has_drawn = true;
    }

private:
    std::size_t find_leader(const StageBuilder& mask) const {
        if (mask.folding == nullptr)
            mask.refuse({"it cannot be inside maybe or one_of. It takes the leader's own choices."});
        if (mask.has_followed) mask.refuse({"the field follows another already. Give this step once."});
        const Index field = find_field(mask.folding->schema, leader_);
        if (field < 0)
            mask.refuse(
                {"there is no field \"", leader_, "\". The dataset has ", list_names(mask.folding->schema), "."});
        return static_cast<std::size_t>(field);
    }

    std::vector<const StepBody*> steps_of_leader(const StageBuilder& mask) const {
        std::vector<const StepBody*> steps;
        for (const Transform& transform : mask.folding->transforms) {
            if (transform.field != leader_) continue;
            for (const Step& step : transform.steps) steps.push_back(&detail_step(step));
        }
        for (const StepBody* step : steps)
            if (std::string_view(step->name) == name)
                mask.refuse({"\"", leader_, "\" itself follows a field. Name the field that has the steps."});
        return steps;
    }

    void repeat(const StepBody& step, const DrawCounter& draws, StageBuilder& mask) const {
        mask.draws = draws;
        mask.mask_fill = fill_;
        mask.add(step);
        mask.mask_fill.reset();
    }

    static std::optional<ImageSize> known_size(const StageBuilder& builder) {
        if (builder.is_unsized) return std::nullopt;
        return size_of_image(builder.field());
    }

    /// Sizes that only a sample shows are compared when it is decoded. If they agree at first, they do so later.
    void compare_sizes(const StageBuilder& leader, std::size_t field, StageBuilder& mask, bool is_first) const {
        if (!is_image(leader.field()))
            fail({"on(\"", mask.field().name, "\", ...): follow: ", describe(leader.field()),
                  " is not an image. Name one, and put any reshape of it outside maybe and one_of."});
        const std::optional<ImageSize> wanted = known_size(leader);
        const std::optional<ImageSize> own = known_size(mask);
        if (wanted && own && *wanted != *own)
            fail({"on(\"", mask.field().name, "\", ...): ", describe_other_size(leader_, *wanted, *own)});
        if (is_first && (!wanted || !own)) mask.check_sizes_of_samples({field, wanted, own});
    }

    std::string leader_;
    double fill_;
};

} // namespace detail

/// Repeats each step of the field `leader` that moves pixels, with the same draws. It takes the nearest pixel where
/// those interpolate, so a mask of any type keeps its values. The two must have the same height and width.
inline Step follow(std::string leader, const FollowOptions& options = {}) {
    return Step(new detail::FollowStep(std::move(leader), options.fill));
}

} // namespace tensorloader
