/* In cgroup v2 that takes a BPF program, which returns 1 to allow. */
#include "shepherd/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/socket.h"

enum {
    NVIDIA_MAJOR = 195,
    NVIDIA_FIRST_SHARED_MINOR = 254, /* those below are its GPUs, also any that comes later */
};

enum {
    RESULT = BPF_REG_0,
    ACCESS = BPF_REG_1,
    KIND = BPF_REG_2,
    MAJOR = BPF_REG_3,
    MINOR = BPF_REG_4,
};

struct device_program {
    struct bpf_insn *all;
    size_t count;
};

static void add(struct device_program *program, uint8_t code, uint8_t target, int16_t offset,
                int32_t value)
{
    struct bpf_insn instruction = {code, .off = offset, value};

    instruction.dst_reg = target & 0xfU;
    instruction.src_reg = BPF_CLASS(code) == BPF_LDX ? ACCESS : 0;
    APPEND(program->all, program->count, instruction);
}

static void add_return(struct device_program *program, bool allows)
{
    add(program, BPF_ALU64 | BPF_MOV | BPF_K, RESULT, 0, allows);
    add(program, BPF_JMP | BPF_EXIT, 0, 0, 0);
}

/* It is passed over if the minor number and `minor` compare as `mismatch` says. */
static void add_rule(struct device_program *program, unsigned major, uint8_t mismatch,
                     unsigned minor, bool allows)
{
    add(program, BPF_JMP | BPF_JNE | BPF_K, MAJOR, 3, (int32_t)major);
    add(program, BPF_JMP | mismatch | BPF_K, MINOR, 2, (int32_t)minor);
    add_return(program, allows);
}

static void add_devices(struct device_program *program, char *const *paths, size_t count,
                        bool allows)
{
    struct stat device;

    for (size_t i = 0; i < count; i++)
        if (stat(paths[i], &device) == 0 && S_ISCHR(device.st_mode))
            add_rule(program, major(device.st_rdev), BPF_JNE, minor(device.st_rdev), allows);
}

/* The job's own come first, since slices share their parent's device. */
static struct device_program program_for(const Terms *terms)
{
    struct device_program program = {0};

    add(&program, BPF_LDX | BPF_MEM | BPF_W, KIND, offsetof(struct bpf_cgroup_dev_ctx, access_type),
        0);
    add(&program, BPF_LDX | BPF_MEM | BPF_W, MAJOR, offsetof(struct bpf_cgroup_dev_ctx, major), 0);
    add(&program, BPF_LDX | BPF_MEM | BPF_W, MINOR, offsetof(struct bpf_cgroup_dev_ctx, minor), 0);
    add(&program, BPF_ALU64 | BPF_AND | BPF_K, KIND, 0, 0xffff);
    add(&program, BPF_JMP | BPF_JEQ | BPF_K, KIND, 2, BPF_DEVCG_DEV_CHAR);
    add_return(&program, true);
    for (size_t i = 0; i < terms->n_found_gpus; i++)
        add_devices(&program, terms->found_gpus[i]->devices, terms->found_gpus[i]->n_devices, true);
    add_devices(&program, terms->other_devices, terms->n_other_devices, false);
    add_rule(&program, NVIDIA_MAJOR, BPF_JGE, NVIDIA_FIRST_SHARED_MINOR, false);
    add_return(&program, true);
    return program;
}

bool filter_devices(const char *cgroup, const Terms *terms)
{
    struct device_program program = program_for(terms);
    union bpf_attr load, attach;

    memset(&load, 0, sizeof load); /* the kernel wants all of the union so */
    memset(&attach, 0, sizeof attach);
    load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    load.insns = (uintptr_t)program.all;
    load.insn_cnt = (uint32_t)program.count;
    load.license = (uintptr_t) "";

    int folder = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int loaded = folder < 0 ? -1 : (int)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);

    attach.target_fd = (uint32_t)folder;
    attach.attach_bpf_fd = (uint32_t)loaded;
    attach.attach_type = BPF_CGROUP_DEVICE;
    attach.attach_flags = BPF_F_ALLOW_MULTI;

    bool ok = loaded >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, &attach, sizeof attach) == 0;

    close_keeping_errno(loaded);
    close_keeping_errno(folder);
    free(program.all);
    return ok;
}
