/* stand_in_gpus.c - stands in for NVML and for ROCm's library. The file $STAND_IN_GPUS, or else
 * /run/stand-in-gpus, has a line for each GPU: "MINOR CPU_MASK SLICES NAME". With no file, the
 * driver is not loaded. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming): the names are the libraries' */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    MAX_CARDS = 16,
    MAX_SLICES = 7,
    FAILURE = 9,
};

static struct card {
    unsigned minor, slice_count;
    unsigned long cpus;
    char name[64];
    struct device {
        const struct card *card;
        unsigned slice; /* from 1; 0 is the whole card */
    } devices[1 + MAX_SLICES];
} cards[MAX_CARDS];
static unsigned card_count;

static int load(const char *maker)
{
    FILE *file =
        fopen(getenv("STAND_IN_GPUS") ? getenv("STAND_IN_GPUS") : "/run/stand-in-gpus", "r");

    card_count = 0;
    for (char line[128], *rest; file && card_count < MAX_CARDS && fgets(line, sizeof line, file);) {
        struct card *card = &cards[card_count];

        card->minor = (unsigned)strtoul(line, &rest, 10);
        card->cpus = strtoul(rest, &rest, 16);
        card->slice_count = (unsigned)strtoul(rest, &rest, 10);
        snprintf(card->name, sizeof card->name, "%.*s", (int)strcspn(rest + 1, "\n"), rest + 1);
        for (unsigned i = 0; i <= MAX_SLICES; i++)
            card->devices[i] = (struct device){card, i};
        card_count += strstr(card->name, maker) != NULL;
    }
    return file ? fclose(file) : FAILURE;
}

int nvmlInit_v2(void)
{
    return load("NVIDIA");
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return *count = card_count, 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device **device)
{
    return *device = cards[index].devices, 0;
}

int nvmlDeviceGetMinorNumber(const struct device *device, unsigned *minor)
{
    return *minor = device->card->minor, 0;
}

int nvmlDeviceGetName(const struct device *device, char *name, unsigned size)
{
    return snprintf(name, size, "%s%s", device->card->name, device->slice ? " MIG 1g.5gb" : "") < 0;
}

int nvmlDeviceGetUUID(const struct device *device, char *uuid, unsigned size)
{
    return snprintf(uuid, size, "%s-%u-%u", device->slice ? "MIG" : "GPU", device->card->minor,
                    device->slice) < 0;
}

int nvmlDeviceGetCpuAffinity(const struct device *device, unsigned words, unsigned long *cpus)
{
    return *cpus = device->card->cpus, words == 0;
}

int nvmlDeviceGetMigMode(const struct device *device, unsigned *now, unsigned *pending)
{
    return *now = *pending = device->card->slice_count > 0, 0;
}

int nvmlDeviceGetMaxMigDeviceCount(const struct device *device, unsigned *count)
{
    return *count = MAX_SLICES, device->slice != 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const struct device *device, unsigned index,
                                        const struct device **slice)
{
    return *slice = &device->card->devices[1 + index],
           index < device->card->slice_count ? 0 : FAILURE;
}

int rsmi_init(uint64_t flags)
{
    return flags ? FAILURE : load("AMD");
}

int rsmi_num_monitor_devices(uint32_t *count)
{
    return *count = card_count, 0;
}

int rsmi_dev_name_get(uint32_t index, char *name, size_t size)
{
    return snprintf(name, size, "%s", cards[index].name) < 0;
}

int rsmi_dev_drm_render_minor_get(uint32_t index, uint32_t *minor)
{
    return *minor = cards[index].minor, 0;
}
/* NOLINTEND(readability-identifier-naming) */
