/* A plan's description: parsed, and printed for a person. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "commands.h"

wk_status describe_plan(const wk_plan *plan, json_t **out) {
    json_error_t error;
    const char *const text = wk_plan_describe(plan);
    if (strcmp(text, "{}") == 0)
        return wk_out_of_memory();
    *out = json_loads(text, 0, &error);
    return *out ? WK_OK : wk_fail(WK_ERROR_UNSUPPORTED, "cannot read the plan's description: %s", error.text);
}

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    wk_arena arena = {0};
    wk_text spelt = {&arena};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        wk_text_printf(&spelt, *at < 0x80 ? "%c" : "\\x%02X", *at);
    string = spelt.failed ? NULL : json_string(spelt.data);
    wk_arena_release(&arena);
    return string;
}

static const char *string_at(const json_t *object, const char *key) {
    const char *const string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void print_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    printf("%.3g %s", bytes, units[unit]);
}

static void print_transfers(const json_t *kernel, const char *key) {
    size_t i;
    const json_t *moved;
    printf("  %-11s %s", key, json_array_size(json_object_get(kernel, key)) ? "" : "nothing");
    json_array_foreach(json_object_get(kernel, key), i, moved) {
        printf("%s%s ", i ? ", " : "", string_at(moved, "name"));
        print_bytes(number_at(moved, "bytes"));
    }
    printf("\n");
}

static void print_story(const json_t *kernel, double plan_bytes) {
    size_t i;
    const json_t *statement;
    json_array_foreach(json_object_get(kernel, "computes"), i, statement) {
        printf("  %-11s line %.0f: %s\n", i ? "" : "computes", number_at(statement, "line"),
               string_at(statement, "text"));
    }
    print_transfers(kernel, "reads");
    print_transfers(kernel, "writes");
    printf("  moves       ");
    print_bytes(number_at(kernel, "bytes"));
    printf(", %.0f%% of the plan's\n", plan_bytes > 0 ? 100 * number_at(kernel, "bytes") / plan_bytes : 0);
    printf("  ends as     %s\n", string_at(kernel, "fusion_stops"));
}

static void print_traffic(const json_t *description) {
    const double bytes = number_at(description, "bytes"), least = number_at(description, "least_bytes");
    if (least <= 0)
        return;
    printf("it moves ");
    print_bytes(bytes);
    printf(", %.3f times the least possible: ", bytes / least);
    print_bytes(least);
    printf(", each byte of its tensors once\n");
}

static void print_kernel(const json_t *kernel, size_t position, double plan_bytes, bool with_source) {
    printf("\nkernel %zu: %s\n", position + 1, string_at(kernel, "algorithm"));
    print_story(kernel, plan_bytes);
    printf("  config      %s\n", string_at(kernel, "config"));
    printf("  launch      %.0f blocks of %.0f threads, %.0f bytes of LDS\n", number_at(kernel, "grid"),
           number_at(kernel, "block"), number_at(kernel, "lds_bytes"));
    if (number_at(kernel, "registers") > 0)
        printf("  a lane has  %.0f registers, %.0f bytes of scratch\n", number_at(kernel, "registers"),
               number_at(kernel, "scratch_bytes"));
    printf("  reason      %s\n", string_at(kernel, "reason"));
    size_t i;
    const json_t *candidate;
    json_array_foreach(json_object_get(kernel, "candidates"), i, candidate) {
        printf("  %-11s %zu  %s\n", i ? "" : "candidates", i, json_string_value(candidate));
    }
    if (with_source)
        printf("\n%s", string_at(kernel, "source"));
}

wk_status print_plan(const wk_plan *plan, bool with_source) {
    json_t *description, *item;
    WK_TRY(describe_plan(plan, &description));
    const json_t *const kernels = json_object_get(description, "kernels");
    printf("%zu kernel%s on %s, chosen by %s, with %.0f bytes of workspace\n", json_array_size(kernels),
           json_array_size(kernels) == 1 ? "" : "s", string_at(description, "device"),
           string_at(description, "chosen_by"), number_at(description, "workspace_bytes"));
    print_traffic(description);
    size_t i;
    json_array_foreach(json_object_get(description, "notes"), i, item) {
        printf("note: %s\n", json_string_value(item));
    }
    json_array_foreach(kernels, i, item) {
        print_kernel(item, i, number_at(description, "bytes"), with_source);
    }

    json_t *const thresholds = json_object_get(description, "thresholds");
    const char *name;
    if (json_object_size(thresholds))
        printf("\nthresholds\n");
    json_object_foreach(thresholds, name, item) {
        printf("  %-28s", name);
        json_dumpf(item, stdout, JSON_ENCODE_ANY);
        printf("\n");
    }
    json_decref(description);
    return WK_OK;
}
