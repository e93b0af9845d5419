-- The filter of the site that enforces accounts, in Slurm and in muster. A job's name says what it does.
local FIELDS = {"account", "array_inx", "comment", "cpus_per_task", "default_account", "features", "gres",
                "max_nodes", "min_cpus", "min_mem_per_cpu", "min_mem_per_node", "min_nodes", "nice",
                "ntasks_per_node", "num_tasks", "partition", "pn_min_cpus", "priority", "qos", "requeue",
                "shared", "time_limit", "tres_per_job", "user_id"}

local function show(value)
    if value == slurm.NO_VAL then return "NO_VAL" end
    if value == slurm.NO_VAL16 then return "NO_VAL16" end
    return type(value) == "number" and string.format("%.0f", value) or tostring(value)
end

function slurm_job_submit(job_desc, part_list, submit_uid)
    if job_desc.name == "show" then
        local seen = {}
        for _, field in ipairs(FIELDS) do
            table.insert(seen, field .. "=" .. show(job_desc[field]))
        end
        slurm.log_user("seen %s short=%d/%d", table.concat(seen, " "), part_list.short.max_time,
                       part_list.short.flag_default)
    elseif job_desc.name == "refuse" then
        slurm.log_user("no such jobs here")
        return slurm.ERROR
    elseif job_desc.name == "change" then
        job_desc.partition = "short"
        job_desc.time_limit = 7
        job_desc.comment = "by " .. string.format("%d", submit_uid)
        job_desc.pn_min_memory = 512
        job_desc.tres_per_node = "gres:gpu:1"
    end
    return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
    return job_desc.comment == "forbidden" and job_rec.name == "change" and slurm.ERROR or slurm.SUCCESS
end
