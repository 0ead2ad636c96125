// Generated ids in the shape of real ones: TensorRT's plugins and PyTorch's operators, half and half.
//
// Of TensorRT's names 71% are over 16 bytes, and of PyTorch's 42%; here 56% are, and 7% are over 32. They share
// prefixes and suffixes. Seven names in ten have a namespace, and three in four have one to three versions.
#pragma once

#include <cstddef>
#include <holdfast/entry_id.hpp>
#include <initializer_list>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace bench {

using id_list = std::vector<holdfast::entry_id>;

class id_generator {
 public:
  // A name's versions stand together, oldest first.
  id_list make(std::size_t count) {
    id_list all;
    while (all.size() < count) {
      const std::string ns = below(10) < 3 ? "" : namespace_name();
      const std::string name = unused_name(ns);
      const std::size_t style = below(20);
      const std::size_t versions = style < 5 ? 1 : pick({1U, 1U, 1U, 2U, 2U, 3U});
      for (std::size_t major = 1; major <= versions && all.size() < count; ++major) {
        all.emplace_back(name, style < 5 ? "" : version(major, style), ns);
      }
    }
    return all;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  const char* namespace_name() {
    return pick({"aten", "aten", "aten", "aten", "prims", "trt", "nvidia", "quantized", "com.microsoft"});
  }

  std::string version(std::size_t major, std::size_t style) {
    std::string text = std::to_string(major);
    if (style >= 12) text.append(".").append(std::to_string(below(13)));
    if (style >= 15) text.append(".").append(std::to_string(below(4)));
    return style == 19 ? text + "-rc1" : text;
  }

  std::size_t name_length() {
    const std::size_t percentile = below(100);
    if (percentile < 10) return 3 + below(5);
    if (percentile < 44) return 8 + below(9);
    if (percentile < 76) return 17 + below(8);
    return percentile < 93 ? 25 + below(8) : 33 + below(20);
  }

  std::string unused_name(const std::string& ns) {
    const std::size_t length = name_length();
    const bool is_plugin = below(2) == 0;
    std::string suffix = is_plugin ? pick({"_TRT", "_TRT", "Plugin", "Plugin_TRT", "Dynamic", ""})
                                   : pick({".Tensor", ".Scalar", ".out", "_backward", "_", ""});
    if (suffix.size() + 4 > length) suffix.clear();
    std::string stem;
    while (stem.size() + suffix.size() < length) {
      stem += is_plugin ? pick({"Custom", "Batched", "Efficient", "NMS", "Layer", "Norm", "Resize", "ROI", "Align",
                                "Multiscale", "Attention", "Grid", "Anchor", "Skip", "Gelu", "Scatter"})
                        : pick({"_foreach_", "linalg_", "special_", "upsample_", "max_", "pool2d_", "conv_", "add",
                                "batch_", "norm_", "index_", "sparse_", "cudnn_", "log", "softmax_", "fft_"});
    }
    stem.resize(length - suffix.size());
    // A name that is taken changes letters, not its length, until short ones run out.
    for (std::size_t tries = 1; !used_.emplace(stem + suffix, ns).second; ++tries) {
      if (tries % 64 == 0) stem += '_';
      stem[stem.size() - 1 - below(3)] = static_cast<char>('a' + below(26));
    }
    return stem + suffix;
  }

  std::mt19937 random_{1};
  std::set<std::pair<std::string, std::string>> used_;
};

// 700 names in the style of tensor operators, codecs and inference plugins. They have 20 bytes on average, and 7%
// have over 32.
inline id_list operator_and_codec_names() {
  id_list all;
  const auto combine = [&](const char* stems, std::initializer_list<const char*> suffixes) {
    std::istringstream words{stems};
    for (std::string stem; words >> stem;) {
      for (const char* suffix : suffixes) all.emplace_back(stem + suffix);
    }
  };
  combine(
      "add mul div pow gelu relu6 clamp_min softmax log_softmax hardsigmoid leaky_relu index_select scatter_reduce "
      "masked_fill bitwise_xor floor_divide embedding_bag layer_norm native_batch_norm native_group_norm avg_pool2d "
      "adaptive_avg_pool2d adaptive_max_pool3d max_pool2d_with_indices fractional_max_pool2d reflection_pad1d "
      "replication_pad3d upsample_nearest2d upsample_bilinear2d upsample_trilinear3d grid_sampler_2d convolution "
      "conv_transpose2d cudnn_convolution depthwise_conv3d linalg_cholesky linalg_solve_triangular linalg_vector_norm "
      "linalg_matrix_rank fft_rfft2 fft_irfftn special_bessel_j0 special_log_ndtr _foreach_addcmul _foreach_maximum "
      "_foreach_lerp smooth_l1_loss nll_loss2d binary_cross_entropy multi_margin_loss scaled_dot_product_attention "
      "quantize_per_channel fake_quantize_per_tensor sparse_coo_tensor repeat_interleave searchsorted cumsum topk "
      "pixel_shuffle unique_consecutive",
      {"", "_", ".out", ".Tensor", ".Scalar", ".Tensor_out", "_backward", "_backward.grad_input"});
  combine("h263 h264 hevc vvc av1 vp8 vp9 vc1 mjpeg mpeg2video mpeg4 prores",
          {"", "_nvenc", "_cuvid", "_vaapi", "_qsv", "_amf", "_vulkan", "_v4l2m2m", "_mediacodec", "_videotoolbox"});
  combine(
      "BatchedNMS EfficientNMS CropAndResize GridAnchor ROIAlign PyramidROIAlign MultilevelProposeROI InstanceNorm "
      "GroupNormalization SkipLayerNorm EmbLayerNorm QKVToContext DisentangledAttention MultiscaleDeformableAttn "
      "ModulatedDeformConv ScatterElements VoxelGenerator PillarScatter DecodeBbox3D FlattenConcat ResizeNearest "
      "DetectionLayer PriorBox CoordConv RotaryEmbedding",
      {"_TRT", "_ONNX_TRT", "Plugin", "PluginDynamic"});
  return all;
}

// Short ids are "plugin_0", "plugin_1" and so on, with no version or namespace.
enum class shape { real, short_names, real_names };

inline const id_list& ids(std::size_t count, shape kind = shape::real) {
  static std::map<std::pair<std::size_t, shape>, id_list> made;
  id_list& list = made[{count, kind}];
  if (list.empty() && kind == shape::real) list = id_generator{}.make(count);
  if (list.empty() && kind == shape::real_names) list = operator_and_codec_names();
  while (list.size() < count) list.emplace_back("plugin_" + std::to_string(list.size()));
  return list;
}

// The same ids as a caller gives them who wants the newest version.
inline const id_list& without_versions(const id_list& all) {
  static std::map<const id_list*, id_list> made;
  id_list& list = made[&all];
  while (list.size() < all.size()) list.emplace_back(all[list.size()].name, "", all[list.size()].ns);
  return list;
}

}  // namespace bench
