#include "step/labels.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/units.h"

/* As in Slurm, a line that is cut short is ended. */
void write_labelled(int fd, const TaskOutput *output, uint32_t task_count)
{
    int width = (int)strlen(show_integer((int64_t)task_count - 1).text);
    struct text lines = {0};

    for (size_t done = 0, length; done < output->data.len; done += length + 1) {
        const uint8_t *line = output->data.data + done,
                      *end = memchr(line, '\n', output->data.len - done);

        length = end ? (size_t)(end - line) : output->data.len - done;
        text_printf(&lines, "%*" PRIu32 ": ", width, output->rank);
        text_add(&lines, line, length);
        text_add(&lines, "\n", 1);
    }
    write_all(fd, text_bytes(&lines));
    text_free(&lines);
}
