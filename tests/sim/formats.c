/* formats.c - clusters that begin in format 1 and are upgraded under faults, the backups that their
 * heads keep, and heads whose state goes wrong. */

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "model/state/format.h"
#include "sim/sim.h"
#include "store/backup.h"
#include "wire/frame.h"

#define BYTES(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal)})
#define STRAY_KEY BYTES("~stray")

void choose_releases(void)
{
    int64_t format = chance(30) ? 1 : FORMAT_VERSION;

    sim.began_in_format_1 = format == 1;
    if (format == 1)
        cover("clusters founded in format 1");
    EACH_BOX (box)
        box->newest_format = format;
}

static void install_release(struct box *box)
{
    if (box->newest_format == FORMAT_VERSION)
        return;
    box->newest_format = FORMAT_VERSION;
    knock_out(box, false);
}

void upgrade_head(void)
{
    EACH_HEAD (box)
        if (chance(60))
            install_release(box);
}

void finish_upgrade(void)
{
    EACH_HEAD (box)
        install_release(box);
}

__typeof__(append_durably) __wrap_append_durably;

bool __wrap_append_durably(const char *path, mode_t mode, struct bytes bytes, struct error *error)
{
    (void)path, (void)mode, (void)error;
    text_add(&sim.current->backup_draft, bytes.data, bytes.size);
    return true;
}

void check_backup_draft(const char *path)
{
    struct error error;
    int fd = memfd_create("backup", 0);

    write_all(fd, text_bytes(&sim.current->backup_draft));
    lseek(fd, 0, SEEK_SET);

    ServerRecord *server = backup_inspect(fd, &error);

    if (!server)
        violation("%s is no good: %s", path, error.text);
    if (strstr(path, "before-format-2") && server->version != 1)
        violation("%s is from after the step", path);
    cover(server->version == 1 ? "backups kept before the format rose" : "wrong states kept");
    wire_free(server);
    close(fd);
}

bool is_corrupt(const struct box *box)
{
    struct records *records = box->head->state->records;

    return records->get(records, STRAY_KEY, &(struct bytes){0});
}

/* It may spread by a snapshot before it is noticed, and even win the vote. All must agree in the
 * end. */
void corrupt_head(void)
{
    struct box *box = some_head();

    if (sim.head_count < 3 || !box->head || !format_hashes_no_wording(box->head->state))
        return;
    cover("states corrupted");
    box->head->state->records->put(box->head->state->records, STRAY_KEY, BYTES("bug"));
    write_register(); /* a real bug would strike in an entry, after which the hash is taken */
}
