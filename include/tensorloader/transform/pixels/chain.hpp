// The stage that takes each sample through a run of colour and geometry steps.
#pragma once

#include <tensorloader/transform/image_edit.hpp>
#include <tensorloader/transform/operation.hpp>
#include <tensorloader/transform/pixels/canvas.hpp>
#include <tensorloader/transform/resizing.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace tensorloader::detail::pixels {

/// What one step does to one sample.
using Action = std::function<void(Canvas&)>;

/// A field's sample as a canvas has it. Anything but an HW or HWC image is one large pixel.
inline Image image_of(const Field& field, const std::byte* data) {
    const bool has_pixels = is_image(field) && layout_of(field) != "CHW" && field.shape.elements() > 0;
    const ImageSize size = has_pixels ? size_of_image(field) : ImageSize{1, 1};
    return Image::packed(reinterpret_cast<const std::uint8_t*>(data), size,
                         bytes_of(field) / (size.height * size.width));
}

class Chain : public Operation {
public:
    explicit Chain(const Field& source) : source_(image_of(source, nullptr)) {}

    void run(const std::byte* source, std::byte* output, const SampleContext& context) const override {
        Image image = source_;
        image.data = reinterpret_cast<const std::uint8_t*>(source);
        Canvas canvas(image, context);
        finish(canvas, output);
    }

    const Resizing* resizing() const override {
        return actions.size() == 1 && first_resizing ? &*first_resizing : nullptr;
    }

    std::vector<Action> actions;
    std::optional<Resizing> first_resizing; ///< It is set if the first action is a resize of a fixed size.

protected:
    void finish(Canvas& canvas, std::byte* output) const {
        for (const Action& action : actions) action(canvas);
        canvas.finish(reinterpret_cast<std::uint8_t*>(output));
    }

private:
    Image source_; ///< It has no data.
};

} // namespace tensorloader::detail::pixels
