# The calls of bandits.


def decide(Model model not None, names, arm_features, context, id):
    cdef Pool pool = Pool()
    cdef Features features = Features(model)
    cdef bregman_request request
    cdef bregman_choice choice
    cdef size_t count = len(names), start
    cdef const char **c_names = pool.texts(names)
    cdef bregman_arm *arms = <bregman_arm *>pool.allocate(count, sizeof(bregman_arm))
    memset(&request, 0, sizeof(request))
    if context is not None:
        features.add_columns(context)
    request.feature_count = start = features.count
    for i in range(count):
        if arm_features[i] is not None:
            features.add_columns(arm_features[i])
        arms[i].feature_count = features.count
    for i in range(count):
        if not c_names[i]:
            raise ValueError("every arm needs a name")
        arms[i] = bregman_arm(c_names[i], arms[i].feature_count - start, features.items + start)
        start += arms[i].feature_count
    request.arm_count, request.arms = count, arms
    request.id, request.context = c_text(id), features.items
    model.begin()
    try:
        model.check(bregman_decide(model.handle, &request, &choice, &model.error))
        return (python_text(choice.id), choice.index,
                [choice.probabilities[i] for i in range(count)])
    finally:
        model.end()


def reward(Model model not None, str id not None, double value):
    model.begin()
    try:
        model.check(bregman_reward(model.handle, c_text(id), value, &model.error))
    finally:
        model.end()


def expire(Model model not None, str id not None):
    with Call(model):
        model.check(bregman_expire(model.handle, c_text(id), &model.error))


def set_policy(Model evaluation not None, Model bandit not None):
    with Call(evaluation), Call(bandit):
        evaluation.check(bregman_set_policy(evaluation.handle, bandit.handle, &evaluation.error))
