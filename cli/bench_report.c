/* A benchmark's rows as a table, as CSV or as JSON. */
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "commands.h"

static double gigabytes_a_second(const benchmark *b, const timing *t) {
    return t->seconds > 0 ? 1e-9 * (double)b->bytes / t->seconds : 0;
}
static double share_of_copy(const benchmark *b, const timing *t) {
    return t->seconds > 0 ? b->copy_seconds / t->seconds : 0;
}

static void print_table_row(const report *r, const benchmark *b, const timing *t) {
    if (!r->rows)
        printf("%-*s %9s %10s %8s %8s  %-9s %3s  %s\n", r->label_width, "problem", "MB", "us", "GB/s",
               "of copy", "check", "K", "config");
    char candidate[16] = "";
    if (t->candidate >= 0)
        snprintf(candidate, sizeof candidate, "%d", t->candidate);
    printf("%-*s %9.2f %10.2f %8.1f %7.1f%%  %-9s %3s  %s", r->label_width, b->label, 1e-6 * (double)b->bytes,
           1e6 * t->seconds, gigabytes_a_second(b, t), 100 * share_of_copy(b, t), t->check, candidate,
           t->config);
    if (*t->chosen_by)
        printf("  <- %s", t->chosen_by);
    putchar('\n');
}

static void print_csv_value(const json_t *value) {
    if (!json_is_string(value)) {
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        return;
    }
    /* A spreadsheet takes a cell that starts so as a formula, in quotes or not. */
    const char *const text = json_string_value(value);
    fputs(strspn(text, "=+-@\t\r") ? "\"'" : "\"", stdout);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            putchar('"');
        putchar(*at);
    }
    putchar('"');
}

static void print_csv_line(json_t *row, bool keys) {
    const char *key, *separator = "";
    json_t *value;
    json_object_foreach(row, key, value) {
        printf("%s%s", separator, keys ? key : "");
        if (!keys)
            print_csv_value(value);
        separator = ",";
    }
    putchar('\n');
}

static wk_status print_record(const report *r, const benchmark *b, const timing *t) {
    json_error_t error;
    json_t *const row =
        json_pack_ex(&error, 0, "{so ss sI sI sf sf sf sf ss si ss ss}", "problem", json_text(b->label),
                     "device", b->device, "bytes", (json_int_t)b->bytes, "rotated_bytes",
                     (json_int_t)b->rotated_bytes, "us", 1e6 * t->seconds, "gb_s", gigabytes_a_second(b, t),
                     "copy_us", 1e6 * b->copy_seconds, "share_of_copy", share_of_copy(b, t), "check",
                     t->check, "candidate", t->candidate, "chosen_by", t->chosen_by, "config", t->config);
    if (!row)
        return wk_fail(WK_ERROR_ARGUMENT, "cannot write the result: %s", error.text);
    if (r->format == FORMAT_JSON) {
        fputs(r->rows ? ",\n" : "[\n", stdout);
        json_dumpf(row, stdout, JSON_REAL_PRECISION(6));
    } else {
        if (!r->rows)
            print_csv_line(row, true);
        print_csv_line(row, false);
    }
    json_decref(row);
    return WK_OK;
}

wk_status report_add(report *r, const benchmark *b) {
    for (int i = 0; i < b->count; i++, r->rows++)
        if (r->format == FORMAT_TABLE)
            print_table_row(r, b, &b->timings[i]);
        else
            WK_TRY(print_record(r, b, &b->timings[i]));
    fflush(stdout);
    return WK_OK;
}

void report_finish(const report *r) {
    if (r->format == FORMAT_JSON)
        puts(r->rows ? "\n]" : "[]");
}
