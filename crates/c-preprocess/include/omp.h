/* The functions of OpenMP, which libgomp has. The types are laid out as that library expects. */

#pragma once

typedef struct { int __state; } omp_lock_t;
typedef struct { int __state, __count; void *__owner; } omp_nest_lock_t;

__extension__ typedef enum omp_sched_t {
    omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto, omp_sched_monotonic = 0x80000000u
} omp_sched_t;

typedef enum omp_proc_bind_t {
    omp_proc_bind_false, omp_proc_bind_true, omp_proc_bind_master, omp_proc_bind_close, omp_proc_bind_spread,
    omp_proc_bind_primary = omp_proc_bind_master
} omp_proc_bind_t;

/* Teams. */
void omp_set_num_threads(int);
void omp_set_dynamic(int);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_thread_num(void);
int omp_get_thread_limit(void);
int omp_get_num_procs(void);
int omp_get_dynamic(void);
int omp_in_parallel(void);

/* Teams inside teams. */
void omp_set_nested(int);
void omp_set_max_active_levels(int);
int omp_get_nested(void);
int omp_get_max_active_levels(void);
int omp_get_level(void);
int omp_get_active_level(void);
int omp_get_ancestor_thread_num(int);
int omp_get_team_size(int);

/* Loops and tasks. */
void omp_set_schedule(omp_sched_t, int);
void omp_get_schedule(omp_sched_t *, int *);
int omp_in_final(void);
int omp_get_max_task_priority(void);
int omp_get_cancellation(void);

/* Where threads run. */
omp_proc_bind_t omp_get_proc_bind(void);
int omp_get_num_places(void);
int omp_get_place_num(void);
int omp_get_place_num_procs(int);
int omp_get_partition_num_places(void);
void omp_get_place_proc_ids(int, int *);
void omp_get_partition_place_nums(int *);
int omp_get_num_devices(void);
int omp_is_initial_device(void);

/* Locks. A thread that holds a nestable one may take it again. */
void omp_init_lock(omp_lock_t *);
void omp_destroy_lock(omp_lock_t *);
void omp_set_lock(omp_lock_t *);
void omp_unset_lock(omp_lock_t *);
int omp_test_lock(omp_lock_t *);
void omp_init_nest_lock(omp_nest_lock_t *);
void omp_destroy_nest_lock(omp_nest_lock_t *);
void omp_set_nest_lock(omp_nest_lock_t *);
void omp_unset_nest_lock(omp_nest_lock_t *);
int omp_test_nest_lock(omp_nest_lock_t *);

/* Time, in seconds. */
double omp_get_wtime(void);
double omp_get_wtick(void);
