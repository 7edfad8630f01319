// Defines the entry point of fold.hpp.
#pragma once

#include <tensorloader/transform/fold.hpp>
#include <tensorloader/transform/stage_builder.hpp>

namespace tensorloader::detail {

TENSORLOADER_COLD TENSORLOADER_ENTRY Body with_copied_fields(Body data, const std::vector<Transform>& transforms) {
    for (const Transform& transform : transforms)
        for (const Step& step : transform.steps) data = detail_step(step).add_field(data);
    return data;
}

TENSORLOADER_COLD TENSORLOADER_ENTRY std::vector<Stages> fold(const Schema& schema,
                                                              const std::vector<Transform>& transforms) {
    bool has_variable_field = false;
    for (const Field& field : schema)
        if (field.shape.is_variable()) has_variable_field = true;
    for (const Transform& transform : transforms)
        if (find_field(schema, transform.field) < 0)
            fail({"on(\"", transform.field, "\", ...): there is no such field. The dataset has ", list_names(schema),
                  ".", has_variable_field ? " A mask that pad makes takes no steps." : ""});
    const Folding whole{schema, transforms};
    std::vector<Stages> fields(schema.size());
    std::size_t output_count = schema.size();
    for (std::size_t i = 0; i < schema.size(); ++i) {
        StageBuilder builder(schema[i], &whole);
        for (const Transform& transform : transforms) {
            if (transform.field != schema[i].name) continue;
            for (const Step& step : transform.steps) builder.add(detail_step(step));
        }
        fields[i] = builder.finish();
        if (!fields[i].sequence || !fields[i].sequence->has_mask()) continue;
        fields[i].mask_field = output_count;
        ++output_count;
    }
    if (has_sequences(fields)) check_schema(output_schema(fields)); // A mask may have the name of another field.
    return fields;
}

} // namespace tensorloader::detail
