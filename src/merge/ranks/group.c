#include "merge/ranks/group.h"

/* A message opens with one of these. A failure may be the sender's alone so far, or be known to
 * the leader, who then tells everyone that the job is over. */
typedef enum message_kind { PART, FAILURE, OVER } message_kind;

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define BUILD PGOKIT_VERSION
#else
#define BUILD PGOKIT_VERSION " (big-endian)"
#endif

typedef struct meeting {
    pgo_rank_group *ranks;
    const pgo_round *round;
    void *context;
    pgo_failure *err;
    bool names_rank; /* the failure in `err` says where it happened */
} meeting;

unsigned pgo_ranks_branch_end(const pgo_rank_group *ranks, unsigned rank)
{
    return rank ? (unsigned)pgo_min((uint64_t)rank + (rank & -rank), ranks->size) : ranks->size;
}

/* Needs no memory, since the want of it may be the failure. */
static void send_failure(meeting *m, unsigned to)
{
    if (m->ranks->rank && !m->names_rank)
        pgo_failure_at(m->err, "rank %u on %s", m->ranks->rank, m->ranks->host);
    m->names_rank = true;
    pgo_error text = pgo_describe(m->err);
    char message[2 + sizeof text.message] = {m->ranks->has_failed ? OVER : FAILURE,
                                             (char)text.status};
    size_t size = strlen(text.message);
    memcpy(message + 2, text.message, size);
    m->ranks->send(m->ranks, to, (pgo_str){message, 2 + size + 1});
}

static void send_message(meeting *m, unsigned to)
{
    pgo_buffer out = {.err = m->err};
    if (pgo_ok(m->err)) {
        pgo_put_char(&out, PART);
        pgo_pack_text(&out, pgo_str_of(BUILD));
        pgo_pack_text(&out, pgo_str_of(m->round->name));
        if (to < m->ranks->rank && m->round->pack)
            m->round->pack(m->context, &out);
        if (to > m->ranks->rank && m->round->tell)
            m->round->tell(m->context, to, &out);
    }
    if (pgo_ok(m->err))
        m->ranks->send(m->ranks, to, (pgo_str){out.data, out.size});
    else
        send_failure(m, to);
    pgo_buffer_free(&out);
}

static void handle_part(meeting *m, unsigned from, pgo_cursor *in)
{
    pgo_str build = pgo_unpack_text(in), name = pgo_unpack_text(in);
    if (!pgo_str_is(build, BUILD))
        pgo_failure_set(m->err, PGO_INCOMPATIBLE,
                        "rank %u runs pgokit %.*s, not " BUILD "; install one version on all hosts",
                        from, PGO_STR_ARG(build));
    else if (!pgo_str_is(name, m->round->name))
        pgo_failure_set(m->err, PGO_INVALID,
                        "rank %u is at the step '%.*s', not '%s'; give all ranks the same options",
                        from, PGO_STR_ARG(name), m->round->name);
    else if (from > m->ranks->rank && m->round->absorb)
        m->round->absorb(m->context, from, in);
    else if (from < m->ranks->rank && m->round->learn)
        m->round->learn(m->context, in);
}

static void receive_message(meeting *m, unsigned from)
{
    pgo_failure clear = {0}; /* a rank that has failed must still listen */
    pgo_buffer message = {.err = &clear};
    m->ranks->receive(m->ranks, from, &message);
    pgo_cursor in = pgo_cursor_over(message.data, message.size, &clear);
    message_kind what = (message_kind)pgo_read_u8(&in, "a message from another rank");
    m->ranks->has_failed |= what == OVER;
    in.err = m->err;
    if (pgo_ok(m->err) && what == PART) {
        handle_part(m, from, &in);
    } else if (pgo_ok(m->err)) {
        pgo_status status = (pgo_status)pgo_read_u8(&in, "a failure");
        pgo_str text = pgo_read_string(&in, "a failure");
        pgo_failure_set(m->err, status, "%.*s", (int)text.size, text.data);
        m->names_rank = true;
    }
    pgo_buffer_free(&message);
}

bool pgo_ranks_meet(pgo_rank_group *ranks, const pgo_round *round, void *context, pgo_failure *err)
{
    if (!ranks || ranks->has_failed)
        return pgo_ok(err);
    meeting m = {ranks, round, context, err};
    unsigned rank = ranks->rank, branch = pgo_ranks_branch_end(ranks, rank) - rank, step = 1;
    for (; step < branch; step *= 2)
        receive_message(&m, rank + step);
    if (rank) {
        send_message(&m, rank & (rank - 1));
        receive_message(&m, rank & (rank - 1));
    } else {
        ranks->has_failed = !pgo_ok(err);
    }
    while (step /= 2)
        send_message(&m, rank + step);
    return pgo_ok(err);
}

typedef struct uniting {
    void (*pack)(void *set, pgo_buffer *out);
    void (*add)(void *set, pgo_cursor *in);
    void *set;
} uniting;

static void pack_set(void *context, pgo_buffer *out)
{
    const uniting *u = context;
    u->pack(u->set, out);
}

static void learn_set(void *context, pgo_cursor *in)
{
    const uniting *u = context;
    u->add(u->set, in);
}

static void absorb_set(void *context, unsigned from, pgo_cursor *in)
{
    (void)from;
    learn_set(context, in);
}

static void tell_set(void *context, unsigned to, pgo_buffer *out)
{
    (void)to;
    pack_set(context, out);
}

bool pgo_ranks_unite(pgo_rank_group *ranks, const char *name,
                     void (*pack)(void *set, pgo_buffer *out),
                     void (*add)(void *set, pgo_cursor *in), void *set, pgo_failure *err)
{
    return pgo_ranks_meet(ranks, &(pgo_round){name, pack_set, absorb_set, tell_set, learn_set},
                          &(uniting){pack, add, set}, err);
}

static void pack_bits(void *bits, pgo_buffer *out)
{
    pgo_put_uleb(out, *(unsigned *)bits);
}

static void add_bits(void *bits, pgo_cursor *in)
{
    *(unsigned *)bits |= (unsigned)pgo_unpack_number(in);
}

bool pgo_ranks_unite_bits(pgo_rank_group *ranks, const char *name, unsigned *bits, pgo_failure *err)
{
    return pgo_ranks_unite(ranks, name, pack_bits, add_bits, bits, err);
}
