//===- Texture.td - Textures and surfaces ------------------*- tablegen -*-===//
//
// `handle` is the texture or surface object. The first two channels asked for
// go to the first result and the others to the second.
//
//===----------------------------------------------------------------------===//

def Channels : Field<"Channels", Bits<72, 75>.all,
                     ["R=1", "G", "RG", "B", "RB", "GB", "RGB", "A", "RA", "GA",
                      "RGA", "BA", "RBA", "GBA", "RGBA"], "RGBA">;
defvar texels = [
  Dest<[Width<1, [Is<"Channels", ["R", "G", "B", "A"]>]>, Width<2>]>,
  Slot<"result2", [R<64>], [Width<2, [Is<"Channels", ["RGBA"]>]>]>];
defvar sampled = texels # [PredicateDest<"missing">];

class Geometry<list<string> anyOf> : Is<"Dimensions", anyOf>;
class Geometries<list<string> choices> : Field<"Dimensions", [61, 62, 63], choices>;
defvar flat = ["DIM1D=0", "DIM2D", "ARRAY_1D=4", "ARRAY_2D"];
defvar cubes = ["CUBE=3", "ARRAY_CUBE=7"];
/// The layer, if there is one, and then the coordinates.
defvar textureCoordinates = Slot<"coordinates", [NonZeroR<24>], [
  Width<2, [Geometry<["DIM2D", "ARRAY_1D"]>]>,
  Width<3, [Geometry<["DIM3D", "CUBE", "ARRAY_2D"]>]>,
  Width<4, [Geometry<["ARRAY_CUBE"]>]>]>;
defvar textureHandle = UniformRegister<"handle", 40, pair>;
defvar texelOffsets = Switch<"AOFFI", 76>;
defvar depthCompare = Switch<"DC", 78>;
defvar explicitLevel = Is<"Level", ["LL"]>;

/// A word for each of the three options that is in use.
class Options<Is first, Is second, Is third>
    : Register<"options", 32, [Width<3, [first, second, third]>,
                               Width<2, [first, second]>, Width<2, [first, third]>,
                               Width<2, [second, third]>]>;

let pipe = "Memory", space = "Global" in {

let ones = [84, 91], flags = loads in {
  def TEX : Inst<"Sample a texture", 0x160, [Only<7>], sampled,
                 [textureCoordinates,
                  Options<explicitLevel, Has<"AOFFI">, Has<"DC">>, textureHandle],
                 [Field<"Level", [87, 88, 89], ["None", "LZ", "LL=3"]>,
                  texelOffsets, depthCompare,
                  Geometries<flat # cubes # ["DIM3D=2"]>, Channels]>;
  def TLD : Inst<"Read a texel", 0x166, [Only<7>], sampled,
                 [textureCoordinates,
                  Options<explicitLevel, Has<"AOFFI">, Has<"MS">>, textureHandle],
                 [Field<"Level", [87, 88, 89], ["LZ=1", "LL=3"]>, texelOffsets,
                  Switch<"CL", 77>, Switch<"MS", 78>,
                  Geometries<flat # ["DIM3D=2"]>, Channels]>;
  def TLD4 : Inst<"Gather one channel of four texels", 0x163, [Only<7>], sampled,
                  [textureCoordinates,
                   Register<"options", 32, [Width<2, [Has<"AOFFI">, Has<"DC">]>]>,
                   textureHandle],
                  [Field<"Component", [87, 88], ["R", "G", "B", "A"]>, texelOffsets,
                   depthCompare, Geometries<["DIM2D=1", "ARRAY_2D=5"] # cubes>,
                   Channels]>;
  def TXD : Inst<"Sample a texture with given gradients; one word after the "
                 "coordinates holds the layer and, in its high half, the offsets",
                 0x16c, [Only<7>], sampled,
                 [Slot<"coordinates", [NonZeroR<24>], [
                    Width<3, [Geometry<["ARRAY_2D"]>]>,
                    Width<3, [Geometry<["DIM2D"]>, Has<"AOFFI">]>,
                    Width<2, [Geometry<["DIM2D", "ARRAY_1D"]>]>,
                    Width<2, [Has<"AOFFI">]>]>,
                  Register<"gradients", 32,
                           [Width<2, [Geometry<["DIM1D", "ARRAY_1D"]>]>, Width<4>]>,
                   textureHandle], [texelOffsets, Geometries<flat>, Channels]>;
}
def TXQ : Inst<"A texture's size at a level, or its type", 0x16f, [Only<7, [91]>],
               texels, [Register<"level", 24>, textureHandle],
               [Field<"Mode", [62, 63], ["DIMENSION", "TEXTURE_TYPE"]>, Channels],
               loads>;

defvar surfaceFields = [
  Field<"Dimensions", [61, 62, 63],
        ["DIM1D", "BUFFER_1D", "ARRAY_1D", "DIM2D", "ARRAY_2D", "DIM3D"]>,
  Order, Field<"Clamp", [59, 60], ["IGN", "None", "TRAP"]>];
/// The first coordinate counts bytes, but for `sust.p` and `.texels`.
defvar surfaceCoordinates = Slot<"coordinates", [NonZeroR<24>], [
  Width<2, [Geometry<["DIM2D", "ARRAY_1D"]>]>,
  Width<3, [Geometry<["DIM3D", "ARRAY_2D"]>]>]>;
defvar surfaceHandle = UniformRegister<"handle", 40>;

let ones = [72, 91] in {
  def SULD : Inst<"Load from a surface", 0x199, [Only<7, noPredicateResult>],
                  [Dest<sized>], [surfaceCoordinates, surfaceHandle],
                  surfaceFields # [Eviction, Size], loads>;
  def SUST : Inst<"Store to a surface", 0x19d, [Only<7>], [],
                  [surfaceCoordinates, Data<>, surfaceHandle],
                  surfaceFields # [Eviction, Size], stores>;
}
let ones = [91] in {
  def SUST_P : Inst<"Store a texel to a surface, converted to its format", 0x19b,
                    [Only<7>], [],
                    [surfaceCoordinates,
                     Data<[Width<2, [Is<"Channels", ["RG"]>]>,
                           Width<4, [Is<"Channels", ["RGBA"]>]>]>, surfaceHandle],
                    surfaceFields # [Eviction,
                      Field<"Channels", Bits<72, 75>.all, ["R=1", "RG=3", "RGBA=15"],
                            "RGBA">], stores>;
  def SURED : Inst<"Update an integer in a surface; `.sd32` and `.sd64` are signed "
                   "if the surface is", 0x19f, [Only<7>], [],
                   [surfaceCoordinates,
                    Data<[Width<2, [Is<"Type", ["U64", "S64", "SD64"]>]>]>,
                    surfaceHandle],
                   surfaceFields # [Reduction, Eviction,
                     Field<"TEXELS", [72], ["TEXELS", "None"]>,
                     Field<"Type", [73, 74, 75],
                           ["U32", "S32", "U64", "S64=5", "SD32", "SD64"], "U32">],
                   reduces>;
}

} // pipe
