#include "agent/gpu_finder.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cpu_list.h"
#include "base/file.h"
#include "wire/wire.h"

enum {
    NAME_BYTES = 96,
    MAX_FILE_BYTES = 1 << 20,
};

/* Each function of both libraries returns 0 if it succeeds. */
#define CALLS(library, name, parameters, ...)                                                      \
    (dlsym(library, name) && ((int(*) parameters)dlsym(library, name))(__VA_ARGS__) == 0)

/* The word that has the model's number: "a100" of "NVIDIA A100-SXM4-40GB", and of a slice "1g.5gb".
 */
static char *type_of(const char *name)
{
    const char *word =
        strstr(name, " MIG ") ? strstr(name, " MIG ") + strlen(" MIG ") : strpbrk(name, DIGITS);

    if (!word)
        return copy_string("gpu");
    while (word > name && isalpha(word[-1]))
        word--;

    bool is_rtx = word - name >= 4 && starts_with(word - 4, "RTX ") && isdigit(*word);
    char *type =
        format_string("%s%.*s", is_rtx ? "rtx" : "", (int)strcspn(word, " -/,:()[]+"), word);

    for (char *letter = type; *letter; letter++)
        *letter = (char)tolower(*letter);
    return type;
}

static Gpu *add_gpu(Gpus *gpus, uint32_t index, const char *uuid, const char *name)
{
    Gpu *gpu = WIRE_NEW(gpu);

    gpu->index = index;
    wire_set(&gpu->uuid, uuid);
    wire_adopt(&gpu->type, type_of(name));
    APPEND(gpus->all, gpus->n_all, gpu);
    return gpu;
}

static Gpu *add_nvidia_gpu(Gpus *gpus, void *nvml, void *device, uint32_t index)
{
    char name[NAME_BYTES], uuid[NAME_BYTES];

    return CALLS(nvml, "nvmlDeviceGetName", (void *, char *, unsigned), device, name,
                 sizeof name) &&
                   CALLS(nvml, "nvmlDeviceGetUUID", (void *, char *, unsigned), device, uuid,
                         sizeof uuid)
               ? add_gpu(gpus, index, uuid, name)
               : NULL;
}

/* A slice is opened through its parent's device, and two more that the driver lists by number. */
static void add_slice_devices(Gpu *slice, void *nvml, void *device, unsigned minor)
{
    struct text minors = {0};
    unsigned instance = 0, compute = 0;
    char labels[2][64];

    slice->is_slice = true;
    if (!CALLS(nvml, "nvmlDeviceGetGpuInstanceId", (void *, unsigned *), device, &instance) ||
        !CALLS(nvml, "nvmlDeviceGetComputeInstanceId", (void *, unsigned *), device, &compute))
        return;
    read_file("/proc/driver/nvidia-caps/mig-minors", MAX_FILE_BYTES, &minors, &(struct error){0});
    snprintf(labels[0], sizeof labels[0], "gpu%u/gi%u/access ", minor, instance);
    snprintf(labels[1], sizeof labels[1], "gpu%u/gi%u/ci%u/access ", minor, instance, compute);
    ARRAY_EACH (label, labels)
        if (strstr(text_string(&minors), *label))
            APPEND(slice->devices, slice->n_devices,
                   format_string("/dev/nvidia-caps/nvidia-cap%" PRId64,
                                 number_after(minors.data, *label)));
    text_free(&minors);
}

static void add_slices(Gpus *gpus, void *nvml, void *parent, uint32_t index, unsigned minor)
{
    unsigned most = 0;
    void *device;

    if (!CALLS(nvml, "nvmlDeviceGetMaxMigDeviceCount", (void *, unsigned *), parent, &most))
        return;
    for (unsigned i = 0; i < most; i++) {
        Gpu *slice = CALLS(nvml, "nvmlDeviceGetMigDeviceHandleByIndex", (void *, unsigned, void **),
                           parent, i, &device)
                         ? add_nvidia_gpu(gpus, nvml, device, index)
                         : NULL;

        if (slice)
            add_slice_devices(slice, nvml, device, minor);
    }
}

static void add_nvidia_card(Gpus *gpus, void *nvml, uint32_t index)
{
    unsigned minor, is_sliced = 0, pending;
    size_t first = gpus->n_all;
    cpu_set_t near = {0};
    void *device;

    if (!CALLS(nvml, "nvmlDeviceGetHandleByIndex_v2", (unsigned, void **), index, &device) ||
        !CALLS(nvml, "nvmlDeviceGetMinorNumber", (void *, unsigned *), device, &minor))
        return;
    if (CALLS(nvml, "nvmlDeviceGetMigMode", (void *, unsigned *, unsigned *), device, &is_sliced,
              &pending) &&
        is_sliced)
        add_slices(gpus, nvml, device, index, minor);
    else
        add_nvidia_gpu(gpus, nvml, device, index);

    bool has_near = CALLS(nvml, "nvmlDeviceGetCpuAffinity", (void *, unsigned, cpu_set_t *), device,
                          sizeof near / sizeof(long), &near);

    for (size_t i = first; i < gpus->n_all; i++) {
        APPEND(gpus->all[i]->devices, gpus->all[i]->n_devices,
               format_string("/dev/nvidia%u", minor));
        if (has_near)
            wire_adopt(&gpus->all[i]->processors, show_cpu_list(&near));
    }
}

/* A node that has the driver and not the library has GPUs all the same, of no known type. */
static void add_nvidia_devices(Gpus *gpus)
{
    glob_t devices = {0};

    glob("/dev/nvidia[0-9]*", 0, NULL, &devices);
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        Gpu *gpu = add_gpu(gpus, (uint32_t)number_after(devices.gl_pathv[i], "nvidia"),
                           devices.gl_pathv[i], "");

        wire_set(&gpu->type, "");
        APPEND(gpu->devices, gpu->n_devices, copy_string(devices.gl_pathv[i]));
    }
    globfree(&devices);
}

static void ask_nvidia(Gpus *gpus)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    unsigned count = 0;

    if (!nvml)
        add_nvidia_devices(gpus);
    else if (CALLS(nvml, "nvmlInit_v2", (void)) &&
             CALLS(nvml, "nvmlDeviceGetCount_v2", (unsigned *), &count))
        for (uint32_t index = 0; index < count; index++)
            add_nvidia_card(gpus, nvml, index);
}

static void add_amd_card(Gpus *gpus, void *smi, uint32_t index)
{
    char name[NAME_BYTES], text[NAME_BYTES];
    struct text near = {0};
    uint32_t minor;
    uint64_t id;

    if (!CALLS(smi, "rsmi_dev_name_get", (uint32_t, char *, size_t), index, name, sizeof name) ||
        !CALLS(smi, "rsmi_dev_drm_render_minor_get", (uint32_t, uint32_t *), index, &minor))
        return;
    if (!CALLS(smi, "rsmi_dev_unique_id_get", (uint32_t, uint64_t *), index, &id))
        id = 0;
    snprintf(text, sizeof text, "GPU-%016" PRIx64 "-%" PRIu32, id,
             minor); /* a card's dies may share an id */

    Gpu *gpu = add_gpu(gpus, index, text, name);

    APPEND(gpu->devices, gpu->n_devices, format_string("/dev/dri/renderD%" PRIu32, minor));
    snprintf(text, sizeof text, "/sys/class/drm/renderD%" PRIu32 "/device/local_cpulist", minor);
    if (read_file(text, MAX_FILE_BYTES, &near, &(struct error){0}))
        wire_set(&gpu->processors, trim(near.data));
    text_free(&near);
}

static void ask_amd(Gpus *gpus)
{
    void *smi = NULL;
    uint32_t count = 0;

    EACH_ITEM (name, "librocm_smi64.so,librocm_smi64.so.1,/opt/rocm/lib/librocm_smi64.so")
        smi = smi ? smi : dlopen(name.text, RTLD_NOW);
    if (smi && CALLS(smi, "rsmi_init", (uint64_t), 0) &&
        CALLS(smi, "rsmi_num_monitor_devices", (uint32_t *), &count))
        for (uint32_t index = 0; index < count; index++)
            add_amd_card(gpus, smi, index);
}

static void group_by_type(Gpus *gpus)
{
    for (size_t end = 1; end < gpus->n_all; end++) {
        size_t next = end;

        while (next < gpus->n_all && !same(gpus->all[next]->type, gpus->all[end - 1]->type))
            next++;
        if (next == gpus->n_all)
            continue;

        Gpu *alike = gpus->all[next];

        memmove(gpus->all + end + 1, gpus->all + end, (next - end) * sizeof(Gpu *));
        gpus->all[end] = alike;
    }
}

int finder_main(void)
{
    Gpus *gpus = WIRE_NEW(gpus);
    struct text packed = {0};

    ask_nvidia(gpus);
    ask_amd(gpus);
    group_by_type(gpus);
    wire_pack(gpus, &packed);
    _exit(!write_all(STDIN_FILENO, text_bytes(&packed))); /* the libraries' own ends may hang too */
}
