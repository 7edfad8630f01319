// What the readers of tables do about an empty cell or a null.
#pragma once

namespace tensorloader {

/// What becomes of a missing cell in a column that is used.
enum class Missing {
    keep, ///< It becomes NaN. An integer has none, so there it is an error or a rejected sample.
    drop, ///< Its row is left out.
    fill, ///< It becomes the options' `fill`, or in text the code after the last. For a label or weight it is an error.
    refuse ///< It is an error.
};

} // namespace tensorloader
