function slurm_job_submit(job_desc, part_list, submit_uid)
    if job_desc.name == "miner" then
        slurm.log_user("no mining here")
        return slurm.ERROR
    end
    return slurm.SUCCESS
end
