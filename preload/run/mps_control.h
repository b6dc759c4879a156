/* Talking to the MPS daemon through NVIDIA's control program. The launcher uses this too. */
#ifndef RUN_MPS_CONTROL_H
#define RUN_MPS_CONTROL_H

#define MPS_CONTROL "nvidia-cuda-mps-control"
#define MPS_PIPE_VARIABLE "CUDA_MPS_PIPE_DIRECTORY"
#define MPS_LOG_VARIABLE "CUDA_MPS_LOG_DIRECTORY"

typedef struct mps_control {
    char *path;
    char **environment;
} mps_control;

/* Copies the path, and the variables as they are now but for those that are meant for a client.
 * False if memory ran out. */
bool mps_control_open(mps_control *control, const char *path);
void mps_control_close(mps_control *control);

typedef enum mps_outcome { MPS_DONE, MPS_REFUSED, MPS_SILENT } mps_outcome;
typedef struct mps_reply {
    char text[4096];
} mps_reply;

/* Neither takes a lock or allocates. The reply is all that the program printed. */
mps_outcome mps_ask(const mps_control *control, const char *command, unsigned patience_ms,
                    mps_reply *reply);
mps_outcome mps_start_daemon(const mps_control *control, unsigned patience_ms, mps_reply *reply);

/* Reads the next of a reply's process ids, which are one to a line; 0 at their end. */
int mps_next_id(const char **at);

/* A variable that is set, and lets kernels of an MPS client out of their green context; or NULL. */
const char *mps_widening_variable(void);

#endif
