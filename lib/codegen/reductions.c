#include "codegen/reductions.h"

#include "codegen/body.h"

static bool has_state_in(const wk_reduction *reduction, int phase) {
    return reduction->phase == phase && reduction->reducer != WK_REDUCER_SHARED;
}

/* Positions grow along the stage's axes, unless those were flipped or reordered. */
static bool positions_ascend(const wk_stage *stage, const wk_value *position) {
    const wk_affine *const counter = &stage->elements.inputs[position->source].map.affine;
    int64_t slower = INT64_MAX;
    for (int axis = 0; axis < stage->axes.rank; axis++) {
        if (!wk_is_reduced(&stage->axes, axis))
            continue;
        if (counter->strides[axis] < 0 || counter->strides[axis] > slower)
            return false;
        slower = counter->strides[axis];
    }
    return true;
}

void wk_write_reducers(wk_writer *writer, const wk_stage *stage, int phase, bool forwards) {
    const char *separator = "";
    for (const wk_reduction *at = stage->reductions; at < stage->reductions + stage->reduction_count; at++) {
        if (!has_state_in(at, phase))
            continue;
        const wk_reducer_row *const reducer = wk_reducer_of(at);
        wk_write(writer, "%sop::%s<%s", separator,
                 reducer->name ? reducer->name : wk_operators[at->op].device_function,
                 wk_type_name(writer, at->type));
        if (reducer->is_vector)
            wk_write(writer, ", %d, %d", at->extra_count, at->centred);
        if (at->reducer == WK_REDUCER_POSITION) {
            const wk_value *const position = &stage->elements.values[at->extras[0]];
            wk_write(writer, ", %s, %s", wk_type_name(writer, position->type),
                     forwards && positions_ascend(stage, position) ? "true" : "false");
        }
        wk_text_put(&writer->text, ">");
        separator = ", ";
    }
}

void wk_write_feeds(wk_writer *writer, const wk_stage *stage, int phase) {
    const char *separator = "";
    for (const wk_reduction *at = stage->reductions; at < stage->reductions + stage->reduction_count; at++) {
        if (!has_state_in(at, phase))
            continue;
        wk_text_put(&writer->text, separator);
        if (at->extra_count)
            wk_write(writer, "op::%s(", wk_reducer_of(at)->feeding);
        wk_write_value(writer, &stage->elements, at->value);
        for (int i = 0; i < at->extra_count; i++) {
            wk_text_put(&writer->text, ", ");
            wk_write_value(writer, &stage->elements, at->extras[i]);
        }
        wk_text_put(&writer->text, at->extra_count ? ")" : "");
        separator = ", ";
    }
}

void wk_declare_result(wk_writer *writer, const wk_stage *stage, int reduction) {
    const wk_reduction *const at = &stage->reductions[reduction];
    const wk_reducer_row *const reducer = wk_reducer_of(at);
    const char *const type = wk_type_name(writer, at->reducer == WK_REDUCER_POSITION ? WK_I64 : at->type);
    if (reducer->is_vector)
        wk_write(writer, "op::%s<%s, %d> r%d", reducer->result, type, at->extra_count, reduction);
    else if (reducer->result)
        wk_write(writer, "op::%s<%s> r%d", reducer->result, type, reduction);
    else
        wk_write(writer, "%s r%d", type, reduction);
}
