// Turns a loader's transforms into one plan a field.
#pragma once

#include <tensorloader/transform/steps.hpp>

namespace tensorloader::detail {

/// One plan a field, in the schema's order. Several transforms of one field are joined in the order given.
inline std::vector<Plan> fold(const Schema& schema, const std::vector<Transform>& transforms) {
    for (const Transform& transform : transforms)
        if (find_field(schema, transform.field) < 0)
            fail({"on(\"", transform.field, "\", ...): there is no such field. The dataset has ", list_names(schema),
                  "."});
    std::vector<Plan> plans(schema.size());
    for (const Field& field : schema) {
        PlanBuilder folder(field);
        for (const Transform& transform : transforms)
            if (transform.field == field.name)
                for (const Step& step : transform.steps) folder.add(detail_step(step));
        plans[&field - schema.data()] = folder.finish();
    }
    return plans;
}

} // namespace tensorloader::detail
