/* pbs_rules.c - the attributes and options of PBS that muster lacks, or has no need of. */

#include "import/pbs.h"

#define NO "@(false|no|off|n|f|0)"

/* clang-format off */
const struct fate_rule pbs_rules[] = {
    {"query_other_jobs=" NO, NOT_CARRIED, "every user sees all jobs, but not their scripts or environments"},
    {"strict_ordering=" NO " strict_fifo=" NO, NEEDLESS, "later jobs still go first where they fit, and a top job keeps a large one from starving"},
    {"@(round_robin|fair_share|load_balancing|backfill_prime|prime_exempt_anytime_queues|preemptive_sched|help_starving_jobs)=" NO " "
     "@(acl_host_enable|acl_resv_*_enable|node_group_enable|eligible_time_enable|power_provisioning|provision_enable|fairshare_enforce_no_shares)=" NO,
     NEEDLESS, "it is switched off"},

    {"log_* rpp_* pbs_license* python_* flatuid mail_points server_host sched_@(host|port|priv|log|cycle_length|user) "
     "throughput_mode job_requeue_timeout scheduler_iteration node_check_rate tcp_timeout jobscript_max_size acl_host_moms_enable "
     "max_concurrent_provision max_job_sequence_id next_job_number max_array_size opt_backfill_fuzzy job_run_wait server_dyn_res_alarm "
     "clear_topjob_estimates_enable",
     NEEDLESS, "it tunes PBS's own workings"},
    {"Mom Port pbs_version ntype state pcpus jobs resv resources_assigned.* resources_available.@(host|vnode|arch|vmem|hpmem|naccelerators) "
     "last_*_time license license_info server_instance_id in_multivnode_host topology_info status power_state np",
     NEEDLESS, "it is no setting, or an agent reports it"},
    {"query_other_jobs by_queue=!(" NO ") strict_ordering backfill=!(" NO ") help_starving_jobs max_starve resources smp_cluster_dist=pack "
     "sharing=default_shared node_sort_key=sort_priority?HIGH node_group_enable do_not_span_psets=" NO " "
     "fairshare_decay_factor=0.5 fairshare_entity=@(euser|egroup|egroup:euser) fairshare_usage_res=@(cput|ncpus?walltime) "
     "preempt_prio=express_queue,?normal_jobs preempt_sort preempt_checkpoint preempt_suspend preempt_requeue",
     NEEDLESS, "muster does that anyway, or much the same"},
    {"*primetime_prefix dedicated_prefix provision_policy", NEEDLESS, "it has no effect unless a queue or a node makes use of it"},

    {"job_sort_@(key|formula*) eligible_time_enable round_robin by_queue", NOT_CARRIED,
     "choose the nearest job_order, of which multifactor weighs age, size and fair share; compare with `muster simulate`"},
    {"fairshare_* unknown_shares", NOT_CARRIED, "fair share counts CPUs times walltime, by group and user; put the shares of resource_group in fairshare_shares"},
    {"node_sort_key load_balancing", NOT_CARRIED, "choose the nearest node_order, and give nodes a Priority"},
    {"node_group_key", NOT_CARRIED, "only the server's one key counts, and its values become the nodes' switch; give --nodes, or set those"},
    {"preempt_*", NOT_CARRIED, "jobs yield by their queue's preempt, by QOS and by soft limits; set those"},
    {"backfill_prime prime_*", NOT_CARRIED, "muster has no prime time; a reservation that repeats keeps nodes for certain hours"},
    {"acl_host* acl_resv*", NOT_CARRIED, "write hosts into acl_users, as *@HOST; only enrolled hosts reach the cluster at all"},
    {"sharing", NOT_CARRIED, "a node is shared unless a job says place=excl; set that as its queue's resources_default.place"},
    {"server_dyn_res mom_resources", NOT_CARRIED, "have cron set the resources_available with qmgr"},
    {"max_queued_res.* queued_jobs_threshold_res.*", NOT_CARRIED, "jobs that wait are limited by their count; set max_queued"},
    {"default_qsub_arguments default_qdel_arguments", NOT_CARRIED, "a submit filter can do that; see `muster filter --help`"},
    {"peer_queue route_@(retry_time|lifetime|held_jobs|waiting_jobs)", NOT_CARRIED, "a job is routed at once, within the cluster, or refused"},
    {0},
};
/* clang-format on */
