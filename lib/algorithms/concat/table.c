#include "algorithms/concat/table.h"

#include <string.h>

/* For the kernel's own words. A piece is also allowed one for the group that it may start. */
enum { RESERVED_WORDS = 16 };

/* A launch appends one word. */
static int most_words(const wk_device_props *device) { return device->max_argument_bytes / 8 - 1; }

wk_status wk_add_piece(const wk_problem *problem, wk_piece_table *table, wk_writer *piece, wk_extent size,
                       bool *added) {
    const char *code;
    WK_TRY(wk_text_finish(&piece->text, &code));
    int kind = 0;
    while (kind < table->kind_count && strcmp(table->kinds[kind], code) != 0)
        kind++;
    const int words = table->word_count + piece->word_count + 2;
    *added = kind < WK_MOST_KINDS && words + RESERVED_WORDS <= most_words(problem->device) &&
             table->end.value + size.value <= INT32_MAX;
    if (!*added)
        return table->piece_count
                   ? WK_OK
                   : wk_fail(WK_ERROR_UNSUPPORTED, "a piece of a concat is too large for one launch");
    table->kinds[kind] = code;
    table->needs |= piece->needs;
    table->kind_count += kind == table->kind_count;
    WK_APPEND(problem->arena, table->pieces, table->piece_count,
              (struct wk_table_entry){kind, piece->word_count, table->end, piece->words});
    table->word_count = words;
    table->end = wk_plus(table->end, size);
    table->most_words = most_words(problem->device);
    return WK_OK;
}

void wk_write_table(wk_writer *writer, const wk_piece_table *table) {
    writer->needs |= table->needs;
    wk_write(writer, "a.from(%d), pack(", writer->word_count);
    for (int kind = 0; kind < table->kind_count; kind++)
        wk_write(writer, "%s\n    [](argument_view a) { return %s; }", kind ? "," : "", table->kinds[kind]);
    wk_write(writer, ")");

    const int64_t high_half = (int64_t)1 << 32;
    for (int i = 0, own_words = table->piece_count + 1; i < table->piece_count;
         own_words += table->pieces[i++].word_count) {
        const struct wk_table_entry *const piece = &table->pieces[i];
        wk_add_word(writer, wk_word_of(wk_shifted(wk_scaled(piece->start, high_half),
                                                  piece->kind << 16 | own_words)));
    }
    wk_add_word(writer, wk_word_of(wk_scaled(table->end, high_half)));
    for (int i = 0; i < table->piece_count; i++)
        for (int word = 0; word < table->pieces[i].word_count; word++)
            wk_add_word(writer, table->pieces[i].words[word]);

    /* The count of words is part of the kernel, so it is rounded up for launches to share one. */
    const int64_t step = wk_max(wk_floor_pow2(writer->word_count) / 4, 8);
    const int64_t padded = wk_min(wk_round_up(writer->word_count, step), table->most_words);
    while (writer->word_count < padded && !writer->text.failed)
        wk_add_word(writer, (wk_word){0});
}

wk_writer wk_piece_writer(wk_writer blank, const wk_stage *stage) {
    const wk_axes *seen[WK_MOST_KINDS / 2];
    for (int i = 0, count = 0; i < stage->piece_count && !blank.dynamic; i++) {
        const wk_axes *const axes = &stage->pieces[i].axes;
        int same = 0;
        while (same < count && (seen[same]->rank != axes->rank ||
                                memcmp(seen[same]->lengths + 1, axes->lengths + 1,
                                       (size_t)(axes->rank - 1) * sizeof *axes->lengths) != 0))
            same++;
        blank.dynamic = same == WK_COUNT(seen);
        if (same == count && !blank.dynamic)
            seen[count++] = axes;
    }
    return blank;
}
