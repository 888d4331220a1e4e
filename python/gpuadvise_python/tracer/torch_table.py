"""The calls of PyTorch's dispatcher by name: their classes, and the kernels that a GPU runs."""

from __future__ import annotations

from .frameworks import by_name, words

# They start no kernel, though the dispatcher does not mark them as views.
NO_KERNEL = words(
    """_unsafe_view empty empty_like empty_strided new_empty new_empty_strided resize_ resize_as_
    set_ as_strided_ squeeze_ unsqueeze_ t_ transpose_ unsafe_split unsafe_split_with_sizes
    is_same_size _has_same_storage_numel _efficientzerotensor
    _new_zeros_with_same_feature_meta _sparse_coo_tensor_with_dims_and_tensors _coalesced_
    _nnz sparse_dim dense_dim is_coalesced is_pinned empty_permuted"""
)
OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "eq": "==", "ne": "!=", "lt": "<", "le": "<=",
    "gt": ">", "ge": ">=",
}  # fmt: skip
SAME_NAME = words("exp log sqrt rsqrt sin cos tanh sigmoid relu abs erf log1p expm1")
# The costliest function of an elementwise kernel, by a part of its name. The first that fits.
COSTS = by_name({
    "sigmoid_backward tanh_backward leaky_relu logical": "add",
    "randn normal gamma poisson dirichlet": "normal",
    "rand uniform bernoulli exponential geometric cauchy": "uniform",
    "gelu erf bessel ndtr": "erf",
    "pow": "power",
    "log softplus cross_entropy mish sin cos": "log",
    "tan": "tanh",
    "exp sigmoid silu elu glu": "exp",
    "sqrt hypot": "sqrt",
    "div reciprocal remainder fmod": "divide",
})  # fmt: skip
# They write a result, and read nothing.
FILLS = words(
    """zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full scalar_tensor
    arange linspace logspace eye fill zero rand randn randint rand_like randn_like
    randint_like uniform random exponential tril_indices triu_indices hann_window
    hamming_window"""
)
# One loop over the result, though they are not marked as pointwise. Some by their first letters.
LOOPS = (
    "_to_copy", "copy", "flip", "roll", "repeat", "tril", "triu", "normal", "bernoulli", "poisson",
    "_standard_gamma", "_sample_dirichlet", "masked_fill", "reflection_pad", "replication_pad",
    "upsample_", "_upsample_", "im2col", "col2im", "pixel_", "channel_shuffle", "hard", "glu",
    "_prelu", "elu", "leaky_relu", "gelu", "softplus", "softshrink", "mish", "silu", "log_sigmoid",
    "avg_pool", "_adaptive_avg_pool", "adaptive_max_pool", "max_unpool", "linalg_cross", "addr",
    "complex", "polar", "floor_divide", "isin", "unfold_backward", "native_dropout", "rrelu",
    "grid_sampler", "affine_grid", "_conj_physical", "view_as", "cauchy", "geometric", "log_normal",
    "_weight_norm", "threshold", "where", "rsub", "__", "block_diag", "masked_scatter", "rot90",
    "renorm", "fractional_max_pool",
)  # fmt: skip
REDUCTIONS = words(
    """var std var_mean std_mean linalg_vector_norm norm nansum aminmax count_nonzero trace dot
    vdot dist _is_all_true _is_any_true all any max min prod"""
)

WAIT = "int(int64[()])"
ZEROS = "aten.elementwise('zeros', result={out}, like='copy')"
ROWS = "aten.reduction('{name}', {grad_output}, {output}, over={row}, each=2)"
LOSS_BACKWARD = ZEROS + "; aten.elementwise('{name}', {self}, {target})"

# Calls, with "; " between them, over the names of the arguments and `out`. The type of the last
# call's result is compared with that of `out`, unless it starts with a "?".
CODE = by_name({
    "_local_scalar_dense": "?float({scalar})",
    "_linalg_check_errors": f"?{WAIT}",
    "equal allclose": "{self} == {other}; aten.reduction('all', {self}, result=bool[()]); "
    f"?{WAIT}",
    "_assert_async": "?aten.elementwise('assert', {self})",
    "mm bmm": "{self} @ {mat2}",
    "mv": "{self} @ {vec}",
    "addmm _addmm_activation": "{mat1} @ {mat2}",
    "addmv": "aten.elementwise('copy', {out}); {mat} @ {vec}",
    "baddbmm": "aten.elementwise('copy', {out}); {batch1} @ {batch2}",
    "addbmm": "?{batch1} @ {batch2}",
    "_softmax _safe_softmax": "torch.softmax({self}, {dim})",
    "_masked_softmax": "torch.softmax({self}, -1)",
    "_log_softmax": "torch.log_softmax({self}, {dim})",
    "_softmax_backward_data _log_softmax_backward_data": ROWS,
    "logsumexp": "aten.reduction('amax', {self}, result={out}); torch.abs({out}); {out} == 2; "
    "aten.elementwise('masked_fill', {out}); {self} - 2; torch.exp({self}); "
    "aten.reduction('sum', {self}, result={out}); torch.log({out}); {out} + {out}",
    "sort": "?torch.sort({self}, {dim})",
    "topk": "aten.reduction('topk', {self}, result={out}, each=4, helpers=3)",
    "kthvalue median nanmedian mode": "?torch.sort({self})",
    "cumsum cumprod cummax cummin logcumsumexp": "?torch.cumsum({self}, {dim})",
    "searchsorted": "?torch.searchsorted({sorted_sequence}, {self})",
    "bucketize": "?torch.searchsorted({boundaries}, {self})",
    "randperm": "aten.elementwise('keys', result={out}, like='uniform'); ?torch.sort({out})",
    "multinomial": "aten.reduction('check', {self}, result=bool[()], helpers=9); "
    "aten.elementwise('exponential', {self}, like='log', helpers=1); "
    "aten.reduction('argmax', {self}, result={out})",
    "histc": "aten.reduction('range', {self}, result=fp32[2]); "
    f"{WAIT}; {ZEROS}; aten.scattered({{out}}, 1, {{self}})",
    "bincount": f"aten.reduction('min', {{self}}, result=int64[()]); {WAIT}; "
    f"aten.reduction('max', {{self}}, result=int64[()]); {WAIT}; {ZEROS}; "
    "aten.scattered({out}, 1, {self})",
    "_unique _unique2 unique_dim unique_consecutive": "torch.sort({self}); "
    f"{WAIT}; aten.elementwise('unique', {{self}}, result={{out}}, helpers=3)",
    "repeat_interleave": f"torch.cumsum({{repeats}}, 0); {WAIT}; {WAIT}; "
    "aten.elementwise('repeat', {repeats}, result={out}, helpers=2)",
    "constant_pad_nd": ZEROS + "; ?aten.elementwise('copy', {self}, like='copy')",
    "slice_backward select_backward diagonal_backward": ZEROS
    + "; ?aten.elementwise('copy', {grad_output}, like='copy')",
    "diag_embed": ZEROS + "; ?aten.elementwise('copy', {self}, like='copy')",
    "slice_scatter select_scatter diagonal_scatter as_strided_scatter": "{self}.clone(); "
    "?{src}.clone()",
    "_euclidean_dist": "aten.reduction('squares', {x1}, over={row}, helpers=4); "
    "aten.reduction('squares', {x2}, over={row}, helpers=3); {x1} @ {x2}.mT; "
    "torch.relu({out}); torch.sqrt({out})",
    "_cdist_forward": "aten.elementwise('cdist', {x1}, {x2}, result={out}, each={row})",
    "_cdist_backward": "aten.elementwise('{name}', {grad}, {cdist}, each={row}); "
    "aten.reduction('sum', {grad}, result={out})",

    "linalg_cholesky_ex cholesky": "{self}.clone(); aten.elementwise('tril', {self}); "
    "torch.linalg.cholesky({self})",
    "cholesky_solve": "{self}.clone(); {input2}.clone(); torch.cholesky_solve({self}, {input2}); "
    f"?{WAIT}",
    "cholesky_inverse": "torch.cholesky_solve({self}, {self})",
    "linalg_solve_triangular": "{B}.clone(); "
    "?torch.linalg.solve_triangular({self}, {sides}, upper=False)",
    "triangular_solve": "?torch.linalg.solve_triangular({A}, {self}, upper=False)",
    "linalg_lu_solve": "?torch.cholesky_solve({sides}, {LU})",
    "_linalg_solve_ex": "?torch.linalg.solve({A}, {B})",
    "linalg_inv_ex": "torch.linalg.inv({A})",
    "_linalg_det _linalg_slogdet linalg_lu_factor_ex linalg_lu": "?torch.linalg.det({A})",
    "_linalg_eigh": "?torch.linalg.eigh({A})",
    "linalg_eig": "?torch.linalg.eig({self})",
    "_linalg_svd": "?torch.linalg.svd({A}, full_matrices={full_matrices})",
    "linalg_pinv": "?torch.linalg.svd({self}, full_matrices=False)",
    "linalg_qr": "?torch.linalg.qr({A})",
    "linalg_lstsq": "?torch.linalg.lstsq({self}, {b})",
    "linalg_matrix_exp": "torch.linalg.matrix_exp({self})",
    "_fft_c2c": "torch.fft.fftn({self}, dim={dim})",
    "_fft_r2c": "?torch.fft.rfftn({self}, dim={dim})",
    "_fft_c2r": "?torch.fft.irfftn({self}, dim={dim})",

    "embedding": "F.embedding({indices}, {weight})",
    "native_layer_norm": "F.layer_norm({input}, {normalized_shape})",
    "native_batch_norm _native_batch_norm_legit": "F.batch_norm({input}, None, None, "
    "training={training})",
    "_native_batch_norm_legit_no_training": "F.batch_norm({input}, None, None)",
    "native_group_norm": "F.group_norm({input}, {group})",
    "native_layer_norm_backward": "aten.reduction('{name}', {grad_out}, {input}, over={row}, "
    "each=2); ?aten.reduction('weights', {grad_out}, {input}, result={mean})",
    "native_batch_norm_backward": "?aten.reduction('{name}', {grad_out}, {input}, {grad_out}, "
    "{input}, over={channel}, each=8)",
    "native_group_norm_backward": "aten.reduction('{name}', {grad_out}, {input}, result={mean}, "
    "helpers=3); ?aten.elementwise('{name}', {grad_out}, {input})",
    "convolution_backward": "?aten.convolution_backward({grad_output}, {input}, {weight}, "
    "{output_mask}, {transposed})",
    "max_pool2d_with_indices max_pool3d_with_indices": "?aten.elementwise('max_pool', {self}, "
    "result=({out}, {out1}), each={window})",
    "max_pool2d_with_indices_backward max_pool3d_with_indices_backward": ZEROS
    + "; aten.elementwise('{name}', {grad_output}, {indices}, result={out}, each=20)",
    "avg_pool2d_backward avg_pool3d_backward": "aten.elementwise('{name}', {grad_output}, "
    "result={out}, like='divide', each=70)",
    "upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d": "aten.elementwise('{name}', "
    "{self}, result={out}, like='divide', each=80)",
    "upsample_bilinear2d_backward upsample_bicubic2d_backward upsample_trilinear3d_backward": ZEROS
    + "; ?aten.elementwise('{name}', {grad_output}, like='divide', each=40)",
    "nll_loss_forward nll_loss2d_forward": "?F.nll_loss({self}, {target})",
    "nll_loss_backward nll_loss2d_backward": ZEROS + "; aten.scattered({out}, 1, {target})",
    "mse_loss smooth_l1_loss huber_loss soft_margin_loss": "?F.mse_loss({self}, {target})",
    "binary_cross_entropy": "?F.binary_cross_entropy({self}, {target})",
    "binary_cross_entropy_with_logits": "F.logsigmoid({self}); aten.elementwise('{name}', {self}, "
    "{target}, helpers=2); ?{self}.mean()",
    "mse_loss_backward smooth_l1_loss_backward huber_loss_backward soft_margin_loss_backward "
    "binary_cross_entropy_backward": LOSS_BACKWARD,
    "_scaled_dot_product_flash_attention_for_cpu": "F.scaled_dot_product_attention({query}, {key}, "
    "{value})",
    "_scaled_dot_product_flash_attention_for_cpu_backward": "?aten.attention_backward({query}, "
    "{key}, {value})",
    "_embedding_bag _embedding_bag_forward_only": "aten.gathered({weight}, {indices}, "
    "result={bags}, run={row}, helpers=3); aten.reduction('sum', {bags}, result={out})",
})  # fmt: skip
